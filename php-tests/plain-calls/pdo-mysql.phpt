--TEST--
PDO on MariaDB overlaps, and tasks share a connection safely
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_mysql'], ['mariadbd']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/databases.php';

$server = Server::mariadb();
$dsn = $server->dsn();
$open = fn ($options = []) => new PDO($dsn, options: $options);

$pdo = $open([PDO::MYSQL_ATTR_USE_BUFFERED_QUERY => false]);
show('unbuffered', Scope::map([1, 4], function ($from) use ($pdo) {
    $statement = $pdo->query("SELECT $from UNION SELECT $from + 1 UNION SELECT $from + 2");
    foreach ($statement as [$rows[]]) {
        Scope::sleep(0.01);
    }
    return $rows;
}));
show('abandoned rows', together(function () use ($pdo, &$sibling) {
    $statement = $pdo->query('SELECT 1 UNION SELECT 2');
    Scope::sleep(0.01);
    $statement = null;
    while (!$sibling) {
        Scope::sleep(0.01);
    }
}, function () use ($pdo, &$sibling) {
    return $sibling = $pdo->query('SELECT 3')->fetchColumn();
}));

$pdo = $open([PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT]);
show('own error code', Scope::map(['nonsense', 'DO 1'], function ($sql) use ($pdo) {
    $pdo->exec($sql);
    Scope::sleep(0.05);
    return $pdo->errorCode();
}));

$shared = $pdo->prepare('SELECT ?, SLEEP(0.01)');
show('shared statement', Scope::map(['a', 'b'], fn ($text) => [$shared->execute([$text]), $shared->fetchColumn()][1]));
show('rows taken over', Scope::map(['a', 'b'], function ($text) use ($shared) {
    $shared->execute([$text]);
    Scope::sleep(0.1);
    return outcome($shared->fetchColumn(...))[0];
}));

show('persistent', Scope::map(['a', 'b', 'c'], function ($text) use ($open) {
    return $open([PDO::ATTR_PERSISTENT => true])->query("SELECT '$text', SLEEP(0.02)")->fetchColumn();
}));

$lazy = new class extends PDO {
    private bool $isConnected = false;

    public function __construct()
    {
    }

    public function ask(string $dsn, string $text): string
    {
        $this->isConnected || parent::__construct($dsn, 'test');
        $this->isConnected = true;
        return $this->query("SELECT '$text', SLEEP(0.02)")->fetchColumn();
    }
};
show('connected on first use', Scope::map(['a', 'b', 'c'], fn ($text) => $lazy->ask($dsn, $text)));

show('rollback after an interruption', underDeadline(function () use ($pdo) {
    $pdo->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_EXCEPTION);
    $pdo->beginTransaction();
    try {
        $pdo->exec('DO SLEEP(30)');
    } finally {
        $pdo->rollBack();
    }
}));

checkRules($server, fn () => new PdoDatabase($open()), 'SLEEP');
?>
--EXPECT--
unbuffered: [[1,2,3],[4,5,6]]
abandoned rows: [null,3]
own error code: ["42000","00000"]
shared statement: ["a","b"]
rows taken over: ["Error: Another task has executed this statement since this task did, so its rows are gone","b"]
persistent: ["a","b","c"]
connected on first use: ["a","b","c"]
rollback after an interruption: timed out
checked
