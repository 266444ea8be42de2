--TEST--
Without the built-in list, the checker finds the race in Guzzle's promises
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(libraries: ['GuzzleHttp/autoload.php']);
?>
--INI--
phaenon.check=1
phaenon.atomic_libraries=0
--FILE--
<?php
use GuzzleHttp\Promise\Create;

require __DIR__ . '/../support/libraries.php';
load('GuzzleHttp');
show('promises', flags('TaskQueue', 'queue', fn () => fan([1, 2], function () {
    Create::promiseFor(1)->then(fn () => after(5));
    Create::promiseFor(2)->then(fn () => after(5))->wait();
})));
$origin ??= Server::http();
$slow = fn () => (new GuzzleHttp\Client(['proxy' => '']))->get($origin->url('/after/60/text'));
[, $reports] = outcome(fn () => fan([1, 2], fn () => Phaenon\Concurrent\Scope::atomic($slow)));
preg_grep('/Stall: curl_exec.*Scope::atomic/', $reports) || show('no stall in a call with callbacks', $reports);
?>
--EXPECT--
promises: flagged
