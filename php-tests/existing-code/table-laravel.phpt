--TEST--
Laravel's row of the table of libraries holds
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
needs([], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/laravel.php');
?>
--EXPECT--
all hold
