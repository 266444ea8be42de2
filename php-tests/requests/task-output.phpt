--TEST--
A task's output buffers are its own; other output goes where the scope's opener sends it
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use Phaenon\Concurrent\Scope as Tasks;

$capture = fn ($text) => function () use ($text) {
    $level = ob_get_level();
    ob_start();
    echo $text;
    pause();
    echo $text, ob_get_level() - $level;
    return ob_get_clean();
};
$say = fn ($text) => fn () => print($text);

$cases = [
    'siblings' => fn () => together($capture('a'), $say('-'), $capture('b')),
    'body' => fn () => Tasks::run(fn () => [Tasks::spawn($say('-')), $capture('a')()][1]),
    'spawned by a buffering task' => fn () => together(function () use ($say) {
        ob_start();
        Tasks::spawn($say('-'))->await();
        return ob_get_clean();
    }),
    'nested scope' => fn () => together(function () use ($say, $capture) {
        ob_start();
        return [together($say('x'), $capture('a'), $say('y')), ob_get_clean()];
    }, $say('-')),
    'flushed down' => fn () => together(
        fn () => [ob_start(fn ($text) => "<$text>"), print('a'), pause(), ob_flush(), print('b'), ob_end_flush()][0],
        $say('-'),
    ),
    'left open' => fn () => together(fn () => [ob_start(null, 0, 0), print('a'), pause()][0], $say('-')),
    'buffer closed before the task writes' => fn () => Tasks::run(
        fn () => [ob_start(), Tasks::spawn($say('-')), ob_get_clean()][2],
    ),
    'fiber of a library' => fn () => together(function () {
        ($fiber = new Fiber(fn () => [Fiber::suspend(), print('a'), pause(), ob_start(), Fiber::suspend()]))->start();
        ob_start();
        $fiber->resume();
        echo 'b';
        return [ob_get_clean(), ob_get_clean()];
    }, $say('-')),
    'fiber destroyed' => fn () => together(function () {
        ($fiber = new Fiber(Fiber::suspend(...)))->start();
        ob_start();
        $fiber = null;
        echo 'a';
        return ob_get_clean();
    }),
    'fiber with a scope, finished by another task' => function () {
        $fiber = new Fiber(fn () => Tasks::run(Fiber::suspend(...)));
        return together(
            fn () => [ob_start(), $fiber->start(), pause(), ob_get_clean()][3],
            fn () => [$fiber->resume(), print('-')][1],
        );
    },
];
foreach ($cases as $name => $case) {
    ob_start();
    $result = $case();
    say($name, $result, $output = ob_get_clean());
    // The same inside a request, beside another, with no buffer below.
    $request = fn () => serve(fn () => say($case()))->out;
    together($request, $request) === array_fill(0, 2, $output . json_encode($result) . "\n") || print("differs\n");
}
?>
--EXPECT--
"siblings" ["aa1",1,"bb1"] "-"
"body" "aa1" "-"
"spawned by a buffering task" [""] "-"
"nested scope" [[[1,"aa1",1],"xy"],1] "-"
"flushed down" [true,1] "-<a><b>"
"left open" [true,1] "-a"
"buffer closed before the task writes" "" "-"
"fiber of a library" [["b","a"],1] "-"
"fiber destroyed" ["a"] ""
"fiber with a scope, finished by another task" ["",1] "-"
