--TEST--
The babel map's replacement for PHP_SAPI gives the request's name in one, and the constant outside
--FILE--
<?php
require __DIR__ . '/../support/request.php';

$constants = require __DIR__ . '/../../stubs/constants.php';
say(array_keys($constants), $constants['PHP_SAPI']() === PHP_SAPI);
say(serve(fn () => print($constants['PHP_SAPI']()))->out);
?>
--EXPECT--
["PHP_SAPI"] true
"test"
