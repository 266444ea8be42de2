--TEST--
A sendmail that cannot be ended gets the whole message, and delays neither a cancellation nor a fatal error
--FILE--
<?php
use function Phaenon\Tests\{eventually, run_script, scratch_path};

require __DIR__ . '/../support/faults.php';

// It detaches itself, and reads only once the script that sent the mail has ended.
file_put_contents($sendmail = scratch_path(), <<<'SH'
    exec 3<&0 2>/dev/null
    ( (while [ -e "$OUTBOX.hold" ]; do sleep 0.01; done; cat <&3 >"$OUTBOX.part"; mv "$OUTBOX.part" "$OUTBOX") & )
    : >"$OUTBOX.ready"
    sleep 60
    SH);
$interruptions = ['exception' => 'throw new \Exception()', 'fatal error' => 'eval("class A {} class A {}")'];
foreach ($interruptions as $name => $interrupt) {
    putenv('OUTBOX=' . $outbox = scratch_path());
    touch("$outbox.hold");
    echo "$name: ", run_script("Scope::map([
        fn () => print(mail('ann@example.test', '', str_repeat('line ', 99_000) . 'the end') ? 'sent ' : 'failed '),
        fn () => [eventually(fn () => file_exists(getenv('OUTBOX') . '.ready')), $interrupt],
    ], fn (\$it) => \$it());", '-d', 'display_errors=0', '-d', 'log_errors=0', '-d', "sendmail_path=\"sh $sendmail\"");
    unlink("$outbox.hold");
    eventually(fn () => file_exists($outbox));
    var_dump(str_contains(file_get_contents($outbox), str_repeat('line ', 99_000) . 'the end'));
}
?>
--EXPECT--
exception: [exit 255]
bool(true)
fatal error: [exit 255]
bool(true)
