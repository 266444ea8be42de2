--TEST--
A channel keeps its items when a waiter ends by exit, a fatal error, a fork or a deadlock
--EXTENSIONS--
pcntl
--FILE--
<?php
use function Phaenon\Tests\run_script;

require __DIR__ . '/../support/faults.php';

$promised = '$channel = new \Phaenon\Concurrent\Channel();
    $finish = function () use ($channel) {
        echo count($channel), " ", $channel->receive(), " ", json_encode($channel->trySend("nobody waits"));
    };
    register_shutdown_function($finish);
    Scope::run(function () use ($channel) {
        Scope::spawn(fn () => print("received " . $channel->receive()));
        Scope::spawn(fn () => print("received " . $channel->receive()));
        Scope::sleep(0);
        $channel->send("item");
        %s;
    });';
echo run_script(sprintf($promised, 'exit'));
echo run_script(sprintf($promised, 'str_repeat("x", 1 << 30)'), '-d', 'display_errors=0', '-d', 'log_errors=0');
$fork = 'pcntl_fork() && Scope::atomic(fn () => [pcntl_wait($status), posix_kill(getmypid(), 9)])';
echo run_script(sprintf($promised, $fork));

echo run_script('try {
    Scope::run(function () {
        Scope::spawn(fn () => (new \Phaenon\Concurrent\Channel())->send(1));
        foreach (new \Phaenon\Concurrent\Channel() as $item) {}
    });
} catch (\Error $error) {
    echo $error->getMessage(), "\n";
}');
?>
--EXPECTF--
1 item false[exit 0]
1 item false[exit 255]
1 item false[signal 9]
Deadlock: nothing can end these waits
  task %d, spawned at script:3, waits in Phaenon\Concurrent\Channel::send() at script:3
  the caller waits in Phaenon\%s\Channel::receive() at script:4
[exit 0]
