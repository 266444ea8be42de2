--TEST--
A DBAL transaction that is cut off anywhere leaves its connection fit for use
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
require __DIR__ . '/../support/doctrine.php';
require __DIR__ . '/../support/interrupted-transactions.php';
$db = dbal($site = Site::start());

// DBAL does not always notice that it has lost its connection. One that is alive, or pooled, needs no help.
$recover = fn () => thrown(fn () => $db->fetchOne('SELECT 1')) == 1 || $db->close();
interruptTransactions($site, $db->transactional(...), $db->executeQuery(...), getenv('PACKAGES') ? null : $recover);
?>
--EXPECT--
all or nothing, and later writes are right
