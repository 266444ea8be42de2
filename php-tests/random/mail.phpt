--TEST--
Random programs: mail
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('mail');
?>
--INI--
sendmail_path="sh {PWD}/../support/sendmail"
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('mail');
?>
--EXPECT--
no fault
