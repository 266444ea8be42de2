--TEST--
Each twin has the name and signature of its native function
--FILE--
<?php

namespace Phaenon\Tests;

use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$names = 'sleep usleep time_nanosleep time_sleep_until fread fwrite fputs fgets fgetc fgetcsv stream_get_contents
    stream_get_line fpassthru stream_copy_to_stream stream_select stream_socket_client fsockopen stream_socket_accept
    flock stream_set_timeout fclose exec shell_exec system passthru popen pclose proc_open proc_close pcntl_wait
    pcntl_waitpid';
$signature = function ($name) {
    if (!function_exists($name)) {
        return null;
    }
    $function = new \ReflectionFunction($name);
    return [$function->name, (string) $function->getReturnType(), $function->isInternal(), array_map(
        fn ($parameter) => ["$parameter", $parameter->isDefaultValueAvailable() ? $parameter->getDefaultValue() : null],
        $function->getParameters(),
    )];
};

$same = 0;
foreach (preg_split('/\s+/', $names) as $name) {
    $signature($name) === $signature("phasync\\hooked\\$name") ? $same++ : print("$name differs\n");
}
echo "$same are the same\n";

echo beside_sibling(fn () => (hooked\usleep(...))(1000)), "\n";
echo beside_sibling(fn () => call_user_func('phasync\hooked\usleep', 1000)), "\n";
echo beside_sibling(fn () => array_map('PHASYNC\Hooked\uSleep', [1000])), "\n";
echo beside_sibling(fn () => (new \ReflectionFunction('phasync\hooked\usleep'))->invoke(1000)), "\n";
?>
--EXPECT--
31 are the same
null, sibling ran
null, sibling ran
[null], sibling ran
null, sibling ran
