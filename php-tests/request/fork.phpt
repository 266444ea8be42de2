--TEST--
A forked child leaves the uploads and sessions of its parent's other requests alone
--EXTENSIONS--
pcntl
session
--FILE--
<?php
require __DIR__ . '/../support/request.php';

session_save_path($directory = sys_get_temp_dir());
$done = false;
$page = function () use (&$done, $directory) {
    $upload = phasync\hooked\request_parse_body()[1]['f']['tmp_name'];
    session_start();
    $_SESSION['unsaved'] = true;
    while (!$done) {
        phasync\hooked\usleep(1000);
    }
    show(file_get_contents($upload), file_get_contents("$directory/sess_" . session_id()), session_destroy());
};
echo together(
    fn () => serve($page, posting(...multipart(['f;f' => 'kept'])))->out,
    function () use (&$done) {
        $done = phasync\hooked\pcntl_waitpid(pcntl_fork() ?: exit(), $status);
    },
)[0];
?>
--EXPECT--
"kept" "" true
