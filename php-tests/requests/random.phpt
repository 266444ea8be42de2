--TEST--
In random trees of requests, tasks, fibers and buffers, each byte and warning reaches its owner
--FILE--
<?php
require __DIR__ . '/../support/request.php';

/** Runs random steps. $sink gathers what the innermost buffer or request should come to hold. */
function play(Random\Randomizer $dice, int $depth, object $sink, string $handler, int $get)
{
    $state = compact('sink', 'handler', 'get');
    for ($steps = $dice->getInt(1, 4); $steps > 0; $steps--) {
        $id = $dice->getInt(1, PHP_INT_MAX);
        $child = new Random\Randomizer(new Random\Engine\Xoshiro256StarStar($id));
        $inner = (object) ['words' => []];
        $on = fn (...$changed) => play($child, $depth - 1, ...$changed + $state);
        $expect = fn ($text) => check('output', $inner->words, explode(' ', $text, -1));
        switch ($dice->getInt(0, $depth > 0 ? 10 : 2)) {
            case 0:
                $sink->words[] = "$id";
                $id % 2 ? print("$id ") : print_r("$id ");
                break;
            case 1:
                pause();
                break;
            case 2:
                trigger_error($handler);
                check('$_GET', $get, $_GET['id']);
                break;
            case 3:
                ob_start();
                $on(sink: $inner);
                $expect(ob_get_clean());
                break;
            case 4:
                ob_start(null, $id % 3 * 30);
                $on(sink: $inner);
                ob_flush();
                ob_end_flush();
                array_push($sink->words, ...$inner->words);
                break;
            case 5:
                set_error_handler(fn ($level, $text) => check('handler', "$id", $text));
                $on(handler: "$id");
                restore_error_handler();
                break;
            case 6:
            case 7:
                together($on, $on, $on);
                break;
            case 8:
                ($fiber = new Fiber(fn () => [Fiber::suspend(), $on()]))->start();
                $fiber->resume();
                break;
            case 9:
                (new Scope())->run(fn () => $on(get: $_GET['id'] = $id));
                break;
            case 10:
                $expect(serve(fn () => $on(sink: $inner), new Host(wait: pause(...)))->out);
        }
    }
}

function check($what, $expected, $got)
{
    is_array($got) && sort($got) && sort($expected);
    $GLOBALS['checks']++;
    $expected === $got || fwrite(STDOUT, "seed $GLOBALS[seed], $what: " . json_encode([$expected, $got]) . "\n");
}

set_error_handler(fn ($level, $text) => check('handler', 'outermost', $text));
[$_GET['id'], $checks] = [0, 0];
for ($seed = 1; $seed <= (under_valgrind() ? 10 : 100); $seed++) {
    $sink = (object) ['words' => []];
    ob_start();
    play(new Random\Randomizer(new Random\Engine\Xoshiro256StarStar($seed)), 6, $sink, 'outermost', 0);
    check('output', $sink->words, explode(' ', ob_get_clean(), -1));
}
say($checks > 1000);
?>
--EXPECT--
true
