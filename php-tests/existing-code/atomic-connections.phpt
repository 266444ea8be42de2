--TEST--
Atomic code gets a connection that a parked task holds, and a hand-written lazy connection is opened once
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs();
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/libraries.php';
$site = Site::start();
$db = $site->connect();

class Row
{
    public static $freed;

    public function __construct(private PDO $db)
    {
    }

    public function __get($name)
    {
        return $this->db->query("SELECT '$name'")->fetchColumn();
    }

    public function __destruct()
    {
        self::$freed = $this->freed;
    }
}

$events = [];
together(
    function () use ($db, $site, &$events) {
        $db->query($site->sleepSql(0.05));
        $events[] = 'holder goes on';
    },
    function () use ($db, &$events) {
        Scope::atomic(function () use ($db, &$events) {
            $events[] = (new Row($db))->name;
            $events[] = Row::$freed;
        });
    },
);
show('in the way', $events);

class Lazy
{
    private static $shared;
    private $own;

    public function __construct(private Site $site)
    {
    }

    public function property()
    {
        return $this->own ??= $this->site->connect();
    }

    public function staticProperty()
    {
        if (!self::$shared) {
            $db = $this->site->connect();
            $db->query('SELECT 1');
            self::$shared = $db;
        }
        return self::$shared;
    }

    public function staticVariable()
    {
        static $db;
        return $db ??= $this->site->connect();
    }
}

$lazy = new Lazy($site);
foreach (['property', 'staticProperty', 'staticVariable'] as $way) {
    show($way, count(array_unique(array_map(spl_object_id(...), fan([1, 2, 3], fn () => $lazy->$way())))));
}
show('own connections', $site->overlap(fn () => (bool) $site->connect()));

// The search for where a connection goes reads variables, which these two leave stale.
file_put_contents($file = "$site->directory/connect.php", '<?php $settings = [str_repeat("x", 60)];
    $filler = array_map(fn () => str_repeat("A", 60), range(1, 500));
    return $site->connect();');
show('in an included file', together(function () use ($file, $site) {
    $settings = new ArrayObject();
    $connection = require $file;
    $settings['db'] = $connection;
    return count($settings);
}));
show('in an array that is being destroyed', together(function () use ($site) {
    $matches = [new class ($site) extends Lazy {
        public function __destruct()
        {
            $this->property();
        }
    }];
    return preg_match('/a/', 'a', $matches);
}));
?>
--EXPECT--
in the way: ["name","freed","holder goes on"]
property: 1
staticProperty: 1
staticVariable: 1
own connections: [true,true,true]
in an included file: [2]
in an array that is being destroyed: [1]
