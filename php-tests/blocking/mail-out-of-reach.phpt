--TEST--
A sendmail that cannot be ended gets the whole message, after a cancellation and after a fatal error
--FILE--
<?php
use function Phaenon\Tests\{eventually, run_script, scratch_path};

require __DIR__ . '/../support/faults.php';

// It detaches itself, and starts to read only when the shell that we can reach has been signalled.
file_put_contents($sendmail = scratch_path(), <<<'SH'
    exec 3<&0 2>/dev/null
    ( (until [ -e "$OUTBOX.go" ]; do sleep 0.01; done; cat <&3 >"$OUTBOX.part"; mv "$OUTBOX.part" "$OUTBOX") & )
    trap 'touch "$OUTBOX.go"; exit' TERM
    touch "$OUTBOX.ready"
    sleep 60 & wait
    SH);
$interruptions = ['exception' => 'throw new \Exception()', 'fatal error' => 'eval("class A {} class A {}")'];
foreach ($interruptions as $name => $interrupt) {
    putenv('OUTBOX=' . $outbox = scratch_path());
    echo "$name: ", run_script("Scope::map([
        fn () => print(mail('ann@example.test', '', str_repeat('line ', 99_000) . 'the end') ? 'sent ' : 'failed '),
        fn () => [eventually(fn () => file_exists(getenv('OUTBOX') . '.ready')), $interrupt],
    ], fn (\$it) => \$it());", '-d', 'display_errors=0', '-d', 'log_errors=0', '-d', "sendmail_path=\"sh $sendmail\"");
    eventually(fn () => file_exists($outbox));
    var_dump(str_contains(file_get_contents($outbox), str_repeat('line ', 99_000) . 'the end'));
}
?>
--EXPECT--
exception: [exit 255]
bool(true)
fatal error: [exit 255]
bool(true)
