--TEST--
The table's row for PHPMailer
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl'], [], ['libphp-phpmailer/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/phpmailer.php');
?>
--EXPECT--
all hold
