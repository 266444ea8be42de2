--TEST--
A request, its tasks and its shutdown functions have the right time zone
--INI--
date.timezone=UTC
display_errors=0
log_errors=0
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/isolated.php';

$say = fn () => print date('e ');
$later = fn () => [Scope::sleep(0), Scope::sleep(0), $say()];
$page = fn ($change, $name) => function () use ($change, $name, $say, $later) {
    register_shutdown_function($say);
    $early = Scope::spawn($later);
    $change($name);
    $early->await();
    Scope::spawn(fn () => [$say(), $change('Etc/GMT-1'), $later()])->await();
    $say();
};
$configure = fn ($name) => ini_set('date.timezone', $name);
$set = date_default_timezone_set(...);

isolate_together($page($set, 'Asia/Tokyo'), $page($configure, 'Africa/Cairo'), $page($configure, 'America/Lima'));
echo isolate($page($set, 'Asia/Tokyo')), date('e'), "\n";

echo "A request starts with the zone of the code that serves it\n";
Scope::run(function () use ($configure, $say, $later) {
    $configure('Europe/Oslo');
    $restoring = fn () => [$configure('Asia/Tokyo'), $later(), ini_restore('date.timezone'), $later()][0];
    isolate_together($restoring, $restoring);
});
echo implode(Scope::map(['Asia/Tokyo'], fn ($name) => [$set($name), isolate($say)][1]));

echo "Without isolation\n";
$plain = function ($name) use ($set, $later, $say) {
    $host = new Host();
    (new \Scope())->run(fn () => phasync\hooked\sapi(fn () => [$say(), $set($name), $later()], $host));
    return $host->out . date('e') . "\n";
};
echo implode(Scope::map(['Asia/Tokyo', 'Africa/Cairo'], $plain)), $plain('Europe/Rome');

echo "After a fatal error\n";
isolate_together(function () use ($set) {
    $set('Asia/Tokyo');
    register_shutdown_function(fn () => fwrite(STDOUT, date('e')));
    Scope::spawn(fn () => eval('class Twice {} class Twice {}'))->await();
});
?>
--EXPECT--
200 [UTC Asia/Tokyo Etc/GMT-1 Asia/Tokyo Asia/Tokyo ] null
200 [UTC Africa/Cairo Etc/GMT-1 Africa/Cairo Africa/Cairo ] null
200 [UTC America/Lima Etc/GMT-1 America/Lima America/Lima ] null
200 [UTC Asia/Tokyo Etc/GMT-1 Asia/Tokyo Asia/Tokyo ] null
UTC
A request starts with the zone of the code that serves it
200 [Asia/Tokyo Europe/Oslo ] "Europe\/Oslo"
200 [Asia/Tokyo Europe/Oslo ] "Europe\/Oslo"
200 [Asia/Tokyo ] 1
Without isolation
Europe/Oslo Asia/Tokyo Europe/Oslo
Europe/Oslo Africa/Cairo Europe/Oslo
Europe/Oslo Europe/Rome Europe/Rome
After a fatal error
Asia/Tokyo
