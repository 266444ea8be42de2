--TEST--
Sessions are per request, lock cooperatively and are shared with native PHP
--EXTENSIONS--
session
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use Phaenon\Concurrent\Scope as Tasks;

use function phasync\hooked\usleep;

ob_start();
session_save_path($directory = scratch_directory());
$in = fn ($id, $page) => fn () => serve($page, cookies: ['PHPSESSID' => $id])->out;

echo "-- on disk, both ways\n";
foreach (['php', 'php_binary', 'php_serialize'] as $number => $format) {
    ini_set('session.serialize_handler', $format);
    session_id("disk$number");
    session_start();
    $_SESSION = ['a' => 1];
    $_SESSION['b'] = &$_SESSION['a'];
    session_commit();
    $in("disk$number", fn () => [session_start(), $_SESSION['a']++])();
    session_start();
    $_SESSION['b']++;
    say($_SESSION);
    session_commit();
}

echo "-- the worker's session and settings are its own\n";
session_start();
echo $in('x', fn () => say(session_status(), session_id(), isset($_SESSION), session_name('mine'), session_name()))();
echo $in('x', fn () => [ini_set('session.name', 'b'), ini_restore('session.name'), say(session_name())])();
say(session_status(), session_id(), $_SESSION, session_name(), ini_get('session.name'));
session_commit();

echo "-- one id takes turns while another runs\n";
$log = [];
$count = function ($name) use (&$log) {
    return function () use ($name, &$log) {
        session_start();
        $log[] = "$name in";
        $seen = $_SESSION['n'] ?? 0;
        while (!in_array('other in', $log)) {
            usleep(1000);
        }
        echo $_SESSION['n'] = $seen + 1;
    };
};
say(together($in('one', $count('first')), $in('one', $count('second')), $in('two', $count('other'))), $log);

echo "-- so does a subclass of SessionHandler\n";
$log = [];
$wrapped = fn ($page) => fn () => [session_set_save_handler(new class extends SessionHandler {
}), $page()];
$pair = [$in('one', $wrapped($count('first'))), $in('one', $wrapped($count('second')))];
say(together(...$pair, ...[$in('two', $count('other'))]));

echo "-- a deadline ends the wait for the lock; a sibling waits for its turn\n";
$done = false;
together(
    $in('one', function () use (&$done) {
        for (session_start(); !$done; usleep(1000));
    }),
    function () use ($in, &$done) {
        attempt(fn () => Tasks::run($in('one', session_start(...)), timeout: 0.02));
        echo $in('one', function () use (&$done) {
            say(together(session_start(...), function () use (&$done) {
                $done = true;
                return [session_write_close(), $_SESSION];
            }));
        })();
    },
);

echo "-- a user handler, set by the worker, that waits\n";
@session_set_save_handler(
    fn () => true,
    fn () => true,
    fn ($id) => [usleep(1000), serialize(['from' => $id])][1],
    fn ($id, $data) => [usleep(1000), $GLOBALS['written'][$id] = $data] && true,
    fn () => true,
    fn () => 0,
);
$page = fn () => [session_start(), $_SESSION = [$_SESSION['from']], throw new Exception()];
Tasks::settle([$in('u', $page), $in('v', $page)], fn ($request) => $request());
ksort($written);
say(array_map('unserialize', $written));
?>
--EXPECTF--
-- on disk, both ways
{"a":3,"b":3}
{"a":3,"b":3}
{"a":3,"b":3}
-- the worker's session and settings are its own
1 "" false "PHPSESSID" "mine"
"PHPSESSID"
2 "disk2" {"a":3,"b":3} "PHPSESSID" "PHPSESSID"
-- one id takes turns while another runs
["1","2","1"] ["first in","other in","second in"]
-- so does a subclass of SessionHandler
["3","4","2"]
-- a deadline ends the wait for the lock; a sibling waits for its turn
Amp\CancelledException: %s
[true,[true,{"n":4}]]
-- a user handler, set by the worker, that waits
{"u":["u"],"v":["v"]}
