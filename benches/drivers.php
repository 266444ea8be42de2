<?php

// Prints the wall and CPU nanoseconds of one call of a driver, under its plain name. `compare` starts the servers.
// Usage: php drivers.php RUNTIME WORKLOAD PORT

declare(strict_types=1);

require __DIR__ . '/cost.php';

const CONNECTIONS = 20;
const CALLS_EACH = 2000;
// The gate looks at each frame, and a framework has about this many.
const DEPTH = 60;

/** @return Closure(): mixed asks the server, which answers "ok" */
function client(string $workload, int $port): Closure
{
    switch ($workload) {
        case 'redis':
            $redis = new Redis();
            $redis->connect('127.0.0.1', $port);

            return static fn (): mixed => $redis->echo('ok');
        case 'mysql':
            $pdo = new PDO("mysql:host=127.0.0.1;port=$port", 'test');

            return static fn (): mixed => $pdo->query("SELECT 'ok'")->fetchColumn();
        default:
            $handle = curl_init("http://127.0.0.1:$port/");
            curl_setopt_array($handle, [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '']);

            return static fn (): mixed => curl_exec($handle);
    }
}

/** @return Closure(): int calls `$inner` through methods of as many classes as a framework would */
function layered(Closure $inner): Closure
{
    for ($depth = 0; $depth < DEPTH; ++$depth) {
        $call = $depth === 0 ? '($this->next)()' : '$this->next->handle()';
        $inner = eval("return new class (\$inner) {
            public function __construct(private object \$next) {}
            public function handle(): int { return $call; }
        };");
    }

    return $inner->handle(...);
}

function countAnswers(string $workload, int $port): int
{
    for ($ask = client($workload, $port), $answers = $call = 0; $call < CALLS_EACH; ++$call) {
        $answers += (int) ($ask() === 'ok');
    }

    return $answers;
}

[, $runtime, $workload, $port] = $argv;
$task = layered(static fn (): int => countAnswers($workload, (int) $port));
echo timePer(CONNECTIONS * CALLS_EACH, static function () use ($runtime, $task): int {
    if ($runtime === 'phaenon') {
        return array_sum(Phaenon\Concurrent\Scope::map(range(1, CONNECTIONS), $task));
    }
    Swoole\Coroutine::set(['hook_flags' => SWOOLE_HOOK_ALL]);
    Swoole\Coroutine\run(static function () use ($task, &$answers): void {
        $answers = Swoole\Coroutine\map(range(1, CONNECTIONS), $task);
    });

    return array_sum($answers);
});
