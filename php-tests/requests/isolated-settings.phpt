--TEST--
Settings, the time zone, the locale and the working directory are an isolated request's own
--INI--
date.timezone=UTC
precision=14
open_basedir=
opcache.enable_cli=1
opcache.file_update_protection=0
--FILE--
<?php
require __DIR__ . '/../support/isolated.php';

use Phaenon\Concurrent\Scope;

$directories = [];
foreach (['worker', 'one', 'two'] as $name) {
    file_put_contents(($directories[$name] = scratch_directory()) . '/name.php', "<?php return '$name';");
}
chdir($directories['worker']);
ini_set('precision', 10);
date_default_timezone_set('Europe/Oslo');
error_reporting(E_ALL);
$state = fn () => implode(' ', [
    ini_get('precision'), 1 / 3, date('e'), setlocale(LC_TIME, 0), setlocale(LC_CTYPE, 0),
    bin2hex(escapeshellarg("\xc3\xa6")),
    require './name.php', filesize('name.php'), array_search(getcwd(), $directories), error_reporting() === E_ALL,
    ini_get('error_reporting') == E_ALL, ignore_user_abort(), ini_get('memory_limit'), get_include_path(),
    (int) @is_dir('/usr'),
]);
$workers = $state();
$host = new FinishingHost(wait: function () use ($state, $workers) {
    pause();
    $state() === $workers || print("the host sees {$state()}\n");
});

$changes = [
    'nothing' => fn () => null,
    'one' => fn () => [
        ini_set('precision', 3), date_default_timezone_set('Asia/Tokyo'), setlocale(LC_TIME, 'C.UTF-8'),
        chdir($directories['one']), error_reporting(E_ERROR), ini_set('memory_limit', '1G'),
    ],
    'two' => fn () => [
        ini_set('precision', 4), ini_set('precision', 5), setlocale(LC_ALL, 'C'), chdir($directories['two']),
        ignore_user_abort(true), set_include_path('/two'), ini_set('open_basedir', sys_get_temp_dir()),
    ],
    'restored' => fn () => [ini_set('precision', 6), pause(), ini_restore('precision')],
    'in a task' => fn () => together(fn () => [ini_set('precision', 7), chdir($directories['one'])]),
    'deprecated' => fn () => [@ini_set('auto_detect_line_endings', 1), set_error_handler(fn () => print('warned'))],
];
$seen = Scope::map($changes, fn ($change) => isolate(function () use ($change, $state, $workers) {
    $state() === $workers || print('starts changed');
    $change();
    $own = $state();
    for ($turn = 0; $turn < 3; $turn++) {
        echo '.';
        [$state(), ...together($state)] === [$own, $own] || print("became {$state()}");
    }
    return implode(' ', array_diff_assoc(explode(' ', $own), explode(' ', $workers)));
}, clone $host));
foreach ($seen as $name => $answer) {
    echo "$name: ", stripslashes($answer);
}
say($state() === $workers);
ini_restore('precision');
say(ini_get('precision'));

// A directory that is removed stays the request's, and the worker may move meanwhile.
mkdir($doomed = "$directories[one]/doomed");
echo together(
    fn () => isolate(fn () => [chdir($doomed), pause(), file_exists('name.php'), @touch('new')]),
    fn () => [rmdir($doomed), chdir($directories['two'])],
)[0];
say(require './name.php');

// A request does not start with the last one's stat().
file_put_contents('size', 'x');
echo isolate(fn () => filesize('size')), isolate(fn () => [exec('printf x >> size'), filesize('size')][1]);
?>
--EXPECTF--
nothing: 200 [...] ""
one: 200 [...] "3 0.333 Asia/Tokyo C.UTF-8 one 19 one   1G"
two: 200 [...] "5 0.33333 C 2727 two 19 two 1 /two 0"
restored: 200 [...] ""
in a task: 200 [...] "7 0.3333333 one 19 one"
deprecated: 200 [...] ""
true
"14"
200 [] [true,null,false,false]
"two"
200 [] 1
200 [] 2
