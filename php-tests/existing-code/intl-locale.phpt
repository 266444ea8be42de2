--TEST--
intl's default locale is the task's
--EXTENSIONS--
intl
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/isolated.php';

$later = fn () => [Scope::sleep(0), Scope::sleep(0), Locale::getDefault()][2];
$format = fn () => (new NumberFormatter('', NumberFormatter::DECIMAL))->format(1234.5);
$system = Locale::getDefault();
show('never set before', together(fn () => [Locale::setDefault('de'), $later()], fn () => $later() === $system));
show('afterwards', Locale::getDefault() === $system);

Locale::setDefault('en');
show('in each way', together(
    fn () => [Locale::setDefault('de'), $later(), $format(), Scope::spawn($later)->await()],
    fn () => [locale_set_default('fr'), $later(), ini_get('intl.default_locale')],
    fn () => [ini_set('intl.default_locale', 'it'), $later()],
    fn () => [$later(), $format()],
));
show('on the same fibers', Scope::map([1, 2, 3], $later));
Scope::run(fn () => Locale::setDefault('nl'));
show('what the body has set stays', Locale::getDefault());

$page = fn ($name) => fn () => [Locale::setDefault($name), $later()][1];
isolate_together($page('de'), $page('fr'), $later);
?>
--EXPECT--
never set before: [[true,"de"],true]
afterwards: true
in each way: [[true,"de","1.234,5","de"],[true,"fr","fr"],["en","it"],["en","1,234.5"]]
on the same fibers: ["en","en","en"]
what the body has set stays: nl
200 [] "de"
200 [] "fr"
200 [] "nl"
