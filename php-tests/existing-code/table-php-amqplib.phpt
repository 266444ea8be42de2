--TEST--
The table's row for php-amqplib
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl', 'sockets'], ['epmd', 'rabbitmq-server'], ['PhpAmqpLib/autoload.php']);
needsOwnership();
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/php-amqplib.php');
?>
--EXPECT--
all hold
