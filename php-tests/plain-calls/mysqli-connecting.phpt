--TEST--
A call on a shared mysqli object waits while a sibling connects it, and gets what it would in turn
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['mysqli', 'pdo_mysql'], ['mariadbd']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::mariadb();
$terms = fn ($prefix, $database = 'test') => [$prefix . $server->host, 'test', '', $database, $server->port];
$states = [
    'new' => fn () => new mysqli(),
    'open' => fn () => new mysqli(...$terms('')),
    'persistent' => fn () => new mysqli(...$terms('p:')),
    'closed' => function () use ($terms) {
        $link = new mysqli(...$terms(''));
        $link->close();
        return $link;
    },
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
show('from a magic method', together(fn () => $calls['real_connect']($lazy->link), fn () => $lazy->{7}));

$link = $states['open']();
show('a property', together(fn () => $calls['connect']($link), fn () => $link->server_info !== ''));

$link = $states['new']();
$keepsTurn = fn ($number) => fn () => $link->query("SET @own = $number")
    && $link->query('SELECT @own')->fetch_column() === "$number";
$tasks = array_map($keepsTurn, range(1, 300));
show('turns last', array_unique(together(fn () => $calls['real_connect']($link), ...$tasks)));

$link = $states['open']();
show('reopened', together(
    fn () => $link->query('DO SLEEP(0.05)') && $link->close() && $calls['connect']($link),
    fn () => $calls['query']($link),
));

$reconnected = false;
show('after a result that was dropped', together(
    function () use ($link, &$reconnected) {
        $result = $link->query('SELECT 1, SLEEP(0.02)', MYSQLI_USE_RESULT);
        unset($result);
        for ($tries = 0; !$reconnected && $tries < 1000; $tries++) {
            Scope::sleep(0.005);
        }
        return $reconnected;
    },
    function () use ($calls, $link, &$reconnected) {
        return $reconnected = $calls['connect']($link);
    },
));

$link = $states['persistent']();
$statement = $link->prepare('DO SLEEP(0.1)');
$link->close();
show('a statement on a pooled connection', together(
    fn () => $statement->execute(),
    fn () => $calls['query']($states['persistent']()),
));

$source = ["mysql:host=$server->host;port=$server->port", 'test', '', [PDO::ATTR_PERSISTENT => true]];
$pdo = new PDO(...array_slice($source, 0, 3));
show('PDO constructed again', together(
    fn () => $pdo->query('SELECT 7, SLEEP(0.1)')->fetchColumn(),
    fn () => $pdo->__construct(...$source),
));

$persistent = fn ($name) => new PDO($source[0], 'test', '', [PDO::ATTR_PERSISTENT => $name]);
$busy = array_map(fn ($pdo) => fn () => $pdo->exec('DO SLEEP(0.02)'), array_map($persistent, ['a', 'b']));
$opening = array_fill(0, 5, fn () => $persistent('c')->exec('DO 1'));
show('several wait to open', array_unique(Scope::run(fn () => together(...$busy, ...$opening), timeout: 20)));

$silent = stream_socket_server("tcp://$server->host:0");
$port = parse_url(stream_socket_get_name($silent, false), PHP_URL_PORT);
$link = $states['new']();
$hang = fn () => $link->connect($server->host, port: $port);
show('interrupted', together(fn () => underDeadline($hang), function () use ($calls, $link) {
    Scope::sleep(0.05);
    return [$calls['connect']($link), $calls['query']($link)];
}));
show('closed meanwhile', together(
    fn () => $link->query('DO SLEEP(0.05)') && $link->close(),
    fn () => underDeadline($hang),
));
?>
--EXPECT--
the same: 160
from a magic method: [true,"7"]
a property: [true,true]
turns last: [true]
reopened: [true,"7"]
after a result that was dropped: [true,true]
a statement on a pooled connection: [true,"7"]
PDO constructed again: [7,null]
several wait to open: [0]
interrupted: ["timed out",[true,"7"]]
closed meanwhile: [true,"timed out"]
