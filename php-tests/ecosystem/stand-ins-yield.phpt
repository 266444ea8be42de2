--TEST--
The stand-ins never shadow a class that an autoloader or the script supplies
--FILE--
<?php
use Amp\CancelledException;
use Amp\TimeoutException;
use Phaenon\Concurrent\Scope;

spl_autoload_register(function (string $name) {
    if ($name === 'Amp\TimeoutException') {
        eval('namespace Amp; class TimeoutException extends \Exception { public const FROM = "autoloader"; }');
    }
});
eval('namespace Amp; class CancelledException extends \Exception {
    public const FROM = "script";
    public function __construct(?\Throwable $previous = null) { parent::__construct("", 0, $previous); }
}');

try {
    Scope::run(fn () => Scope::sleep(3600), timeout: 0);
} catch (Amp\CancelledException $error) {
    echo $error::FROM, ' ', $error->getPrevious()::FROM, "\n";
}
?>
--EXPECT--
script autoloader
