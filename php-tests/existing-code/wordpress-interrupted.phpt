--TEST--
A deadline that passes while $wpdb connects again leaves it set up
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/wordpress.php';
$wpdb = wordpress($site = installWordPress());
$session = fn () => $wpdb->get_row('SELECT DATABASE(), @@sql_mode, @@collation_connection', ARRAY_N);
$expected = $session();

// Written as one number, the address goes through the resolver.
foreach (['by address' => $site->host, 'by name' => ip2long($site->host)] as $way => $host) {
    [$wpdb->dbhost, $wrong] = ["$host:$site->port", []];
    foreach (range(0.0002, 0.016, 0.0004) as $seconds) {
        $site->connect()->exec('KILL ' . $wpdb->get_var('SELECT CONNECTION_ID()'));
        thrown(fn () => Scope::run(fn () => @$session(), timeout: $seconds));
        $found = thrown(fn () => @$session());
        $found === $expected || $wrong[] = $found;
    }
    show("wrong $way", $wrong);
}

// The greeting is held back, so the connect outlasts the time that a cancelled one gets.
foreach (['a deadline' => null, 'a hard deadline' => 0] as $name => $grace) {
    $wpdb->close();
    touch("$site->directory/hold");
    $thrown = thrown(fn () => Scope::run($wpdb->check_connection(...), timeout: 0.05, grace: $grace));
    unlink("$site->directory/hold");
    show("$name, with no answer", [$thrown, $wpdb->check_connection(), $session() === $expected]);
}
?>
--EXPECT--
wrong by address: []
wrong by name: []
a deadline, with no answer: ["Amp\\CancelledException",true,true]
a hard deadline, with no answer: ["Amp\\CancelledException",true,true]
