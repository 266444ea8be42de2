--TEST--
Memory is flat over 100,000 requests
--EXTENSIONS--
session
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use function phasync\hooked\request_parse_body;

ini_set('session.gc_probability', 0);
$handler = new class implements SessionHandlerInterface {
    public function open($path, $name): bool
    {
        return true;
    }
    public function close(): bool
    {
        return true;
    }
    public function read($id): string
    {
        return 'n|i:1;';
    }
    public function write($id, $data): bool
    {
        return true;
    }
    public function destroy($id): bool
    {
        return true;
    }
    public function gc($lifetime): int
    {
        return 0;
    }
};
$page = function ($number) use ($handler) {
    set_error_handler(fn () => false);
    @$undefined;
    header_register_callback(fn () => header("HTTP/1.1 200 Number $number"));
    session_set_save_handler($handler);
    session_register_shutdown();
    session_name("name$number");
    session_start();
    $_SESSION['n']++;
    $_SERVER['cycle'] = Scope::getCurrent();
    ob_start();
    output_add_rewrite_var('number', "$number");
    echo json_encode(request_parse_body()), file_get_contents('php://input'), '<a href="x">';
    pause();
    $number % 3 || throw new Exception();
};
$resident = fn () => (int) explode(' ', file_get_contents('/proc/self/statm'))[1] * 4096;
$measure = function ($requests) use ($page, $resident) {
    for ($done = 0; $done < $requests; $done += 50) {
        Phaenon\Concurrent\Scope::settle(range($done, $done + 49), fn ($number) => serve(
            fn () => $page($number),
            $number % 50
                ? posting('application/x-www-form-urlencoded', "key$number=value")
                : posting(...multipart(["key$number" => 1, 'file;name' => 'content'])),
        ));
    }
    gc_collect_cycles();

    return [memory_get_usage(), $resident()];
};

// Valgrind is slow and finds leaks by itself.
$checked = under_valgrind();
[$heap, $process] = $measure($checked ? 50 : 20000);
[$heapAfter, $processAfter] = $measure($checked ? 50 : 100000);
say($heapAfter - $heap < 100000 ?: $heapAfter - $heap, $checked || $processAfter - $process < 3000000);
?>
--EXPECT--
true true
