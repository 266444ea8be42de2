--TEST--
exit() and fatal errors end the process, once the request has been answered
--EXTENSIONS--
session
--FILE--
<?php
require __DIR__ . '/../support/request.php';

$allocator = under_valgrind() ? 0 : 1;
foreach (['exit', 'fatal', 'user', 'memory'] as $how) {
    foreach (['alone', 'page', 'task'] as $where) {
        $directory = scratch_directory();
        $output = [];
        // Only PHP's own allocator has a memory limit.
        putenv('USE_ZEND_ALLOC=' . ($how === 'memory' ? 1 : $allocator));
        $settings = ['-ddisplay_errors=1', "-dsession.save_path=$directory", "-dupload_tmp_dir=$directory"];
        exec(php_words(...$settings, ...[__DIR__ . '/pages/ending.php', $how, $where]) . ' 2>&1', $output, $status);
        echo "$how, $where: $status ", implode($output), ' ';
        say(array_map('file_get_contents', glob("$directory/*")));
    }
}
?>
--EXPECTF--
exit, alone: 3 [ending: buffered][shutdown in cli: 0] ["saved|i:1;"]
exit, page: 3 [ending: buffered][shutdown in cli: 0] ["saved|i:1;","saved|i:1;"]
exit, task: 3 [ending: buffered][shutdown in cli: 0] ["saved|i:1;","saved|i:1;"]
fatal, alone: 255 [shutdown in cli: 64][ending: buffered Fatal error: Cannot %s] ["saved|i:1;"]
fatal, page: 255 [shutdown in cli: 64][ending: buffered Fatal error: Cannot %s] ["saved|i:1;","saved|i:1;"]
fatal, task: 255 [shutdown in cli: 64][ending: buffered Fatal error: Cannot %s] ["saved|i:1;","saved|i:1;"]
user, alone: 255 [shutdown in cli: 256][ending: buffered Fatal error: Cannot go on %s] ["saved|i:1;"]
user, page: 255 [shutdown in cli: 256][ending: buffered Fatal error: Cannot go on %s] ["saved|i:1;","saved|i:1;"]
user, task: 255 [shutdown in cli: 256][ending: buffered Fatal error: Cannot go on %s] ["saved|i:1;","saved|i:1;"]
memory, alone: 255 [shutdown in cli: 1]Fatal error: Allowed memory size %s ["saved|i:1;"]
memory, page: 255 [shutdown in cli: 1]Fatal error: Allowed memory size %s ["saved|i:1;","saved|i:1;"]
memory, task: 255 [shutdown in cli: 1]Fatal error: Allowed memory size %s ["saved|i:1;","saved|i:1;"]
