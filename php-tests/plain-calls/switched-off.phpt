--TEST--
With phaenon.plain_calls=0 only the hooked names cooperate
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql', 'curl', 'pcntl'], ['initdb', 'postgres']);
?>
--INI--
phaenon.plain_calls=0
--FILE--
<?php
require __DIR__ . '/../support/plain.php';

[$database, $web] = [Server::postgres(), Server::http()];
$pdo = $database->pdo();
$curl = curl_init($web->url('/slow/text'));
curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '']);
$calls = [
    'hooked' => fn () => phasync\hooked\usleep(20_000),
    'usleep' => fn () => usleep(20_000),
    'http' => fn () => file_get_contents($web->url('/slow/text')),
    'curl' => fn () => curl_exec($curl),
    'PDO' => fn () => $pdo->query('SELECT 1, pg_sleep(0.05)')->fetchColumn(),
];
show('off', array_map(likeNative(...), $calls));
show('deadline', underDeadline(fn () => $pdo->query('SELECT 1, pg_sleep(0.3)')->fetchColumn()));

ini_set('phaenon.plain_calls', '1');
show('on', array_unique(array_values(array_map(likeNative(...), $calls))));
show('switched off under a query', together(
    fn () => $pdo->query("SELECT 'first', pg_sleep(0.05)")->fetchColumn(),
    fn () => [ini_set('phaenon.plain_calls', '0'), $pdo->query("SELECT 'second'")->fetchColumn()][1],
));
ini_set('phaenon.plain_calls', '1');
ini_restore('phaenon.plain_calls');
show('restored', likeNative($calls['usleep']));
?>
--EXPECT--
off: {"hooked":"native, cooperates","usleep":"native","http":"native","curl":"native","PDO":"native"}
deadline: returned [1]
on: ["native, cooperates"]
switched off under a query: ["first","second"]
restored: native
