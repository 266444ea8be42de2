--TEST--
Under C code that keeps global state a wait blocks, and gives the native result
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

use phasync\hooked;

require __DIR__ . '/../support/faults.php';

function wait(): int
{
    hooked\usleep(1000);
    $GLOBALS['results'][] = hooked\exec('echo native');
    return 0;
}

class Magic implements \JsonSerializable
{
    public function __get($name)
    {
        return wait();
    }
    public function __set($name, $value)
    {
        wait();
    }
    public function __isset($name)
    {
        return (bool) wait();
    }
    public function __unset($name)
    {
        wait();
    }
    public function __serialize()
    {
        return [wait()];
    }
    public function __unserialize($data)
    {
        wait();
    }
    public function jsonSerialize(): mixed
    {
        return wait();
    }
}

class Legacy
{
    public function __sleep()
    {
        return wait() ?: [];
    }
    public function __wakeup()
    {
        wait();
    }
}

class Source
{
    public $context;
    private $code = '<?php return 1;';
    public function stream_open()
    {
        return true;
    }
    public function stream_read()
    {
        return [$this->code, $this->code && wait(), $this->code = ''][0];
    }
    public function stream_eof()
    {
        return $this->code === '';
    }
    public function stream_stat()
    {
        return [];
    }
    public function stream_set_option()
    {
        return false;
    }
}

$sort = fn ($function) => function () use ($function) {
    $items = [2, 1];
    $function($items, wait(...));
};
$places = [
    'autoloader' => function () {
        spl_autoload_register($loader = fn () => wait());
        class_exists('Missing');
        spl_autoload_unregister($loader);
    },
    'compiler' => fn () => [stream_wrapper_register('source', Source::class), include 'source://'],
    'output handler' => fn () => [ob_start(fn () => wait() ?: ''), ob_end_flush()],
    'error handler' => fn () => [set_error_handler(fn () => wait()), trigger_error(''), restore_error_handler()],
    'error handler of the engine' => fn () => [set_error_handler(fn () => wait()), $undefined, restore_error_handler()],
    'usort' => $sort('usort'),
    'uasort' => $sort('uasort'),
    'uksort' => $sort('uksort'),
    'array_udiff' => fn () => array_udiff([1], [2], wait(...)),
    'array_intersect_ukey' => fn () => array_intersect_ukey([1], [2], wait(...)),
    'ArrayObject::uasort' => fn () => (new \ArrayObject([2, 1]))->uasort(wait(...)),
    'a Fiber under usort' => fn () => array_udiff([1], [2], fn () => (int) (new \Fiber(wait(...)))->start()),
    '__serialize' => fn () => serialize(new Magic()),
    '__unserialize' => fn () => unserialize('O:19:"Phaenon\Tests\Magic":0:{}'),
    '__sleep' => fn () => serialize(new Legacy()),
    '__wakeup' => fn () => unserialize('O:20:"Phaenon\Tests\Legacy":0:{}'),
    'jsonSerialize' => fn () => json_encode(new Magic()),
    '__get' => fn () => (new Magic())->name,
    '__set' => fn () => [$magic = new Magic(), $magic->name = 1],
    '__isset' => fn () => isset((new Magic())->name),
    '__unset' => function () {
        $magic = new Magic();
        unset($magic->name);
    },
    'signal handler' => function () {
        pcntl_signal(SIGUSR1, fn () => wait());
        $process = proc_open('kill -USR1 ' . getmypid(), [], $pipes);
        for ($results = &$GLOBALS['results']; !$results;) {
            pcntl_signal_dispatch();
        }
    },
    'tick function' => function () {
        register_tick_function($tick = fn () => wait());
        declare(ticks=1) {
            $ticked = true;
        }
        unregister_tick_function($tick);
    },
];

error_reporting(E_ALL & ~E_DEPRECATED);
foreach ($places as $name => $place) {
    $results = [];
    $outcome = beside_sibling(fn () => $place() && false);
    echo "$name: ", implode(array_unique($results)), substr($outcome, strlen('false')), "\n";
}

// PHP allows a switch in a destructor from 8.4 on.
$results = [];
$outcome = beside_sibling(fn () => (bool) new class { public function __destruct()
{
 wait();
}
});
echo 'destructor: ', $results[0], PHP_VERSION_ID >= 80400 || $outcome === 'true, blocked' ? '' : $outcome, "\n";

$fifo = fifo();
$writer = proc_open("(sleep 0.02; echo '<?php return 1;') >$fifo 2>/dev/null", [], $pipes);
echo 'include of a FIFO: ', beside_sibling(fn () => [@include $fifo] && false), "\n";
proc_close($writer);
$reader = proc_open("(sleep 0.1; cat >/dev/null) <$fifo", [], $pipes);
ini_set('error_log', $fifo);
echo 'error log: ', beside_sibling(fn () => error_log(str_repeat('.', 100_000))), "\n";
echo 'afterwards: ', beside_sibling(wait(...)), "\n";
?>
--EXPECT--
autoloader: native, blocked
compiler: native, blocked
output handler: native, blocked
error handler: native, blocked
error handler of the engine: native, blocked
usort: native, blocked
uasort: native, blocked
uksort: native, blocked
array_udiff: native, blocked
array_intersect_ukey: native, blocked
ArrayObject::uasort: native, blocked
a Fiber under usort: native, blocked
__serialize: native, blocked
__unserialize: native, blocked
__sleep: native, blocked
__wakeup: native, blocked
jsonSerialize: native, blocked
__get: native, blocked
__set: native, blocked
__isset: native, blocked
__unset: native, blocked
signal handler: native, blocked
tick function: native, blocked
destructor: native
include of a FIFO: false, blocked
error log: true, blocked
afterwards: 0, sibling ran
