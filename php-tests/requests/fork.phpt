--TEST--
A forked child that exits leaves the clients, uploads and sessions of its parent's requests alone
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
    say(file_get_contents($upload), file_get_contents("$directory/sess_" . session_id()), session_destroy());
};
echo together(
    fn () => serve($page, posting(...multipart(['f;f' => 'kept'])))->out,
    function () use (&$done) {
        $done = phasync\hooked\pcntl_waitpid(pcntl_fork() ?: exit(), $status);
    },
)[0];

$fork = fn () => pcntl_waitpid(pcntl_fork() ?: exit(), $status);
$direct = fn ($meanwhile) => serve(function () use ($meanwhile, $directory) {
    $upload = phasync\hooked\request_parse_body()[1]['f']['tmp_name'];
    session_start();
    $_SESSION['unsaved'] = true;
    ob_start();
    echo 'once ';
    $meanwhile();
    say(file_get_contents($upload), file_get_contents("$directory/sess_" . session_id()), session_destroy());
}, new class (...multipart(['f;f' => 'kept'])) extends Host {
    public function __construct($type, $body)
    {
        parent::__construct(['content_type' => $type], $body);
    }

    public function write($bytes)
    {
        return (bool) fwrite(STDOUT, $bytes);
    }
});
$direct($fork);
($fiber = new Fiber($direct))->start(Fiber::suspend(...));
$fork();
$fiber->resume();
?>
--EXPECT--
"kept" "" true
once "kept" "" true
once "kept" "" true
