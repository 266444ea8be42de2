--TEST--
session.auto_start starts each request's session, and waits for its lock
--EXTENSIONS--
session
--INI--
session.auto_start=1
session.save_path={TMP}
--FILE--
<?php
require __DIR__ . '/../support/request.php';

session_destroy();
session_save_path(scratch_directory());
$request = fn () => serve(function () {
    phasync\hooked\usleep(1000);
    echo session_id(), $_SESSION['n'] = ($_SESSION['n'] ?? 0) + 1;
}, cookies: ['PHPSESSID' => 'same'])->out;
say(together($request, $request));
?>
--EXPECT--
["same1","same2"]
