--TEST--
A call on a shared mysqli object waits while a sibling connects it, and gets what it would in turn
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['mysqli'], ['mariadbd']);
?>
--FILE--
<?php
require __DIR__ . '/../support/plain.php';

$server = Server::mariadb();
$terms = fn ($prefix, $database = 'test') => [$prefix . $server->host, 'test', '', $database, $server->port];
$states = [
    'new' => fn () => new mysqli(),
    'open' => fn () => new mysqli(...$terms('')),
    'persistent' => fn () => new mysqli(...$terms('p:')),
    'failed' => function () use ($terms) {
        $link = new mysqli();
        outcome(fn () => $link->connect(...$terms('', 'missing')));
        return $link;
    },
];
$calls = [
    'query' => fn ($link) => $link->query('SELECT 7')->fetch_column(),
    'mysqli_query' => fn ($link) => mysqli_query($link, 'SELECT 7')->fetch_column(),
    'statement' => fn ($link) => (new mysqli_stmt($link, 'DO 7'))->execute(),
    'close' => fn ($link) => $link->close(),
    'connect' => fn ($link) => $link->connect(...$terms('')),
    'connect persistent' => fn ($link) => $link->connect(...$terms('p:')),
    'real_connect' => fn ($link) => $link->real_connect(...$terms('')),
    'real_connect persistent' => fn ($link) => mysqli_real_connect($link, ...$terms('p:')),
];

$compared = 0;
foreach ($states as $state => $make) {
    foreach (array_slice($calls, 4) as $first => $connect) {
        foreach ($calls as $second => $call) {
            $tasks = function () use ($terms, $make, $connect, $call) {
                $link = $make();
                // Leaves a connection in the pool, for a persistent connect to swap in.
                (new mysqli(...$terms('p:')))->close();
                return array_map(fn ($step) => fn () => outcome(fn () => $step($link)), [$connect, $call, $call]);
            };
            [$native, $shared] = [array_map(fn ($task) => $task(), $tasks()), together(...$tasks())];
            $native === $shared ? $compared++ : show("$state, $first, $second", [$native, $shared]);
        }
    }
}
show('the same', $compared);

$lazy = new class ($states['new']()) {
    public function __construct(public mysqli $link)
    {
    }

    public function __get($number)
    {
        return $this->link->query("SELECT $number")->fetch_column();
    }
};
show('from a magic method', together(fn () => $calls['real_connect persistent']($lazy->link), fn () => $lazy->{7}));

$link = $states['open']();
$silent = stream_socket_server("tcp://$server->host:0");
$port = parse_url(stream_socket_get_name($silent, false), PHP_URL_PORT);
show('interrupted', together(
    fn () => underDeadline(fn () => $link->connect($server->host, port: $port)),
    function () use ($calls, $link) {
        Phaenon\Concurrent\Scope::sleep(0.05);
        return [$calls['connect']($link), $calls['query']($link)];
    },
));
?>
--EXPECT--
the same: 128
from a magic method: [true,"7"]
interrupted: ["timed out",[true,"7"]]
