--TEST--
Wherever a hard deadline finds the VM, nothing is freed twice, and each finally block runs once and to its end
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

function repeat(Closure $step): void
{
    $loop = function () use ($step) {
        while (true) {
            $step();
        }
    };
    thrown(fn () => Scope::run($loop, timeout: 0.005, grace: 0));
}

$queue = new SplQueue();
array_map($queue->push(...), range(0, 200_000));
[$weak, $rows, $large] = [WeakReference::create($queue), range(1, 3), str_repeat('x', 1 << 20)];
[$shared, $middle] = [fn () => $GLOBALS['queue'], fn () => 100_000];
$operands = [
    'a callback in mid-instruction' => fn () => $shared()[$middle()],
    'a call with no frame' => fn () => \str_contains($large . $middle(), 'needle'),
    'a return from a loop' => function () use ($large) {
        try {
            foreach ($GLOBALS['rows'] as $row) {
                return [$row];
            }
        } finally {
            $copy = md5($large) . $large;
        }
    },
];
foreach ($operands as $name => $step) {
    array_map(fn () => repeat($step), range(1, 5));
    show($name, [$weak->get()?->count(), $rows]);
}

$blocks = [
    'slow try' => function () use ($large, &$events) {
        try {
            $events = 'try';
            $copy = $large . 'x';
        } finally {
            $events .= ' finally';
        }
    },
    'slow finally' => function () use ($large, &$events) {
        try {
            $events = 'try';
        } finally {
            $copy = $large . 'x';
            $events .= ' finally';
        }
    },
    'a slow call in finally' => function () use ($large, &$events) {
        try {
            return [$events = 'try'];
        } finally {
            array_map(fn ($text) => md5($text), [$large]);
            $events .= ' finally';
        }
    },
];
foreach ($blocks as $name => $block) {
    $seen = [];
    for ($round = 0; $round < 10; $round++) {
        repeat(function () use ($block, &$events) {
            $events = '';
            $block();
        });
        // It may be ended before the block, or at its very start.
        $seen[] = in_array($events, ['', ' finally', 'try finally'], true) ? 'whole' : $events;
    }
    show($name, array_unique($seen));
}
?>
--EXPECT--
a callback in mid-instruction: [200001,[1,2,3]]
a call with no frame: [200001,[1,2,3]]
a return from a loop: [200001,[1,2,3]]
slow try: ["whole"]
slow finally: ["whole"]
a slow call in finally: ["whole"]
