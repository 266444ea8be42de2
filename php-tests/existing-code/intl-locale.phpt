--TEST--
intl's default locale is the task's, and an isolated request's
--EXTENSIONS--
intl
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/isolated.php';

Locale::setDefault('en');
$format = fn () => [usleep(1000), (new NumberFormatter('', NumberFormatter::DECIMAL))->format(1234.5)][1];
foreach ([Locale::setDefault(...), locale_set_default(...), fn ($name) => ini_set('intl.default_locale', $name)] as $set) {
    echo implode(' ', Scope::map(['de', 'en_IN', null], fn ($name) => [$name && $set($name), $format(), Locale::getDefault()][2]));
    echo ' ', Scope::map(['de'], fn ($name) => [$set($name), Scope::map([1], $format)[0]][1])[0], ' ', $format(), "\n";
}
isolate_together(
    fn () => [Locale::setDefault('de'), print($format())],
    fn () => print($format()),
);
echo Locale::getDefault(), "\n";
?>
--EXPECTF--
de en_IN en 1.234,5 1,234.5
de en_IN en 1.234,5 1,234.5
de en_IN en 1.234,5 1,234.5
200 [1.234,5] %s
200 [1,234.5] %s
en
