--TEST--
ext-amqp waits cooperatively, and each task gets its own error
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('amqp');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/random.php';
// Since version 2, the driver has a class of its own for a lost socket.
$lost = version_compare(phpversion('amqp'), '2', '<') ? AMQPException::class : AMQPConnectionException::class;
ob_start();
Phaenon\Tests\Random\Client::check('amqp', function ($kind, $client) {
    $declare = function (string $name) use ($kind) {
        $queue = new AMQPQueue(new AMQPChannel($kind->connect()));
        $queue->setName($name);
        $queue->setFlags(AMQP_PASSIVE);
        return $queue->declareQueue();
    };
    show('an error', likeNative(fn () => $declare('missing')));
    show('errors', Scope::map(['one', 'two'], function ($name) use ($declare) {
        try {
            return $declare($name);
        } catch (AMQPException $error) {
            return str_contains($error->getMessage(), "'$name'");
        }
    }));
    $persist = function () use ($kind) {
        $model = $kind->connect();
        ($connection = new AMQPConnection(['host' => $model->getHost(), 'port' => $model->getPort()]))->pconnect();
        return (new AMQPChannel($connection))->isConnected();
    };
    // As natively, only one object at a time can have it.
    $outcomes = Scope::map([1, 2, 3], fn () => thrown($persist));
    array_diff($outcomes, [true, AMQPConnectionException::class]) && show('persistent', $outcomes);
    $queue = new AMQPQueue(new AMQPChannel($consumer = $kind->connect()));
    $queue->declareQueue();
    show('closed under a consumer', together(
        fn () => thrown(fn () => $queue->consume(fn () => true)),
        fn () => [Scope::sleep(0.05), $consumer->disconnect()][0],
    ));
});
echo preg_replace("~^((?:closed under a consumer|killed): \\W*)$lost~m", '$1lost socket', ob_get_clean());
?>
--EXPECT--
result: native, cooperates
sharing: ["a","b","c"]
overlap: ["a","b"]
deadline: timed out
atomic: timed out
afterwards: ["AMQPConnectionException","new"]
an error: native, cooperates
errors: [true,true]
closed under a consumer: ["lost socket",null]
killed: lost socket
