--TEST--
MongoDB waits cooperatively, and equal managers take turns on their one client
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('mongodb');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\Client::check('mongodb', function ($kind, $client) {
    $url = $kind->server->url('/?directConnection=true', 'mongodb');
    show('equal managers', Scope::map(['a', 'b'], fn ($it) => $kind->repeat(new MongoDB\Driver\Manager($url), $it)));
    $all = fn () => $client->executeQuery('test.texts', new MongoDB\Driver\Query(['text' => 'a'], ['batchSize' => 1]));
    show('foreach', likeNative(function () use ($all) {
        foreach ($all() as $document) {
            $texts[] = $document->text;
        }
        return $texts;
    }));
    $nonsense = new MongoDB\Driver\Command(['nonsense' => 1]);
    show('an error', likeNative(fn () => $client->executeCommand('test', $nonsense)));
    $cursor = $all();
    show('a cursor freed meanwhile', together(fn () => $kind->repeat($client, 'intact'), function () use (&$cursor) {
        $cursor = null;
    }));
});
?>
--EXPECT--
result: native, cooperates
sharing: ["a","b","c"]
overlap: ["a","b"]
deadline: timed out
atomic: timed out
afterwards: ["fresh","new"]
equal managers: ["a","b"]
foreach: native, cooperates
an error: native, cooperates
a cursor freed meanwhile: ["intact",null]
killed: MongoDB\Driver\Exception\BulkWriteException
