--TEST--
Calls whose native code never expected company stay right when they overlap
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

function check(string $name, \Closure $case): void
{
    echo "$name: ", outcome(fn () => Scope::run($case, timeout: 20)), "\n";
}

check('two tasks open one persistent socket', function () {
    [$server, $address] = listen();
    $flags = STREAM_CLIENT_CONNECT | STREAM_CLIENT_PERSISTENT;
    $name = str_replace('127.0.0.1', 'localhost', $address);
    $sockets = Scope::map([1, 2], fn () => hooked\stream_socket_client($name, flags: $flags));
    return [fwrite($sockets[0], 'a'), fwrite($sockets[1], 'b'), hooked\fread(stream_socket_accept($server), 2)];
});

check('accepting again does not keep a closer out', function () {
    $server = listen()[0];
    $accept = function () use ($server) {
        for ($tries = 0; is_resource($server) && $tries < 1000; $tries++) {
            @hooked\stream_socket_accept($server, 10);
        }
        return $tries < 1000;
    };
    $tasks = [parked($accept), parked($accept)];
    return [fclose($server), Scope::all($tasks)];
});

check('a sibling drops the left side of a concatenation', function () {
    $left = str_repeat('a', 3);
    $right = new class {
        public function __toString(): string
        {
            hooked\usleep(1000);
            return 'b';
        }
    };
    Scope::spawn(function () use (&$left) {
        $left = null;
        $left = [str_repeat('x', 3)];
    });
    return $left . $right;
});

check('an autoloader under a function whose callbacks may wait', function () {
    spl_autoload_register($loader = function () use (&$outcome) {
        $sibling = Scope::spawn(fn () => null);
        hooked\usleep(1000);
        $outcome = $sibling->isComplete() ? 'sibling ran' : 'blocked';
    });
    outcome(fn () => array_map('Missing::method', [1]));
    spl_autoload_unregister($loader);
    return $outcome;
});

check('the destructor of a result waits', function () {
    $result = fn () => new class {
        public function __destruct()
        {
            hooked\usleep(1000);
            $GLOBALS['destroyed'][] = true;
        }
    };
    Scope::run(function () use ($result) {
        Scope::spawn($result);
        Scope::spawn($result);
    });
    return $GLOBALS['destroyed'];
});

check('a write to a wrapper in which a reader has half a line', function () {
    [$near, $far] = pair();
    $wrapper = Relay::over($near);
    fwrite($far, 'half ');
    $read = parked(fn () => hooked\fgets($wrapper));
    hooked\fwrite($wrapper, 'a');
    fwrite($far, "rest\n");
    return [$read->await(), fclose($wrapper)];
});

check('a wrapper is closed after a read and a write overlapped', function () {
    [$near, $far] = pair();
    $wrapper = Relay::over($near);
    $read = parked(fn () => hooked\fread($wrapper, 1));
    $write = parked(fn () => hooked\fwrite($wrapper, payload(FLOOD)));
    hooked\fwrite($far, 'a');
    $read->await();
    return [hooked\stream_get_contents($far, FLOOD) === payload(FLOOD), $write->await(), fclose($wrapper)];
});

check('file_put_contents wants a lock that a sibling holds', function () {
    flock($holder = file_with(''), LOCK_EX);
    $write = parked(fn () => file_put_contents(stream_get_meta_data($holder)['uri'], 'text', LOCK_EX));
    flock($holder, LOCK_UN);
    return [$write->await(), fread($holder, 10)];
});

check('a TCP writer that never has to wait gives way', function () {
    [$reader, $writer] = pair('tcp');
    $sibling = Scope::spawn(fn () => null);
    for ($limit = time() + 10; !$sibling->isComplete() && time() < $limit; stream_socket_recvfrom($reader, 1)) {
        hooked\fwrite($writer, 'a');
    }
    return $sibling->isComplete();
});
?>
--EXPECT--
two tasks open one persistent socket: [1,1,"ab"]
accepting again does not keep a closer out: [true,["TypeError (closed stream)","TypeError (closed stream)"]]
a sibling drops the left side of a concatenation: "aaab"
an autoloader under a function whose callbacks may wait: "blocked"
the destructor of a result waits: [true,true]
a write to a wrapper in which a reader has half a line: ["\"half rest\\n\"",true]
a wrapper is closed after a read and a write overlapped: [true,"6291456",true]
file_put_contents wants a lock that a sibling holds: ["4","text"]
a TCP writer that never has to wait gives way: true
