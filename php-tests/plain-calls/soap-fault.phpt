--TEST--
A fatal error that SOAP turns into an exception does not end the other tasks
--EXTENSIONS--
soap
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

Scope::run(function () {
    [$reader, $writer] = pair();
    $read = parked(fn () => hooked\fgets($reader));
    echo Scope::spawn(fn () => outcome(fn () => @new \SoapClient(scratch_path())))->await(), "\n";
    hooked\fwrite($writer, "line\n");
    echo $read->await(), "\n";
}, timeout: 20);
?>
--EXPECT--
SoapFault
"line\n"
