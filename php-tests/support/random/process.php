<?php

namespace Phaenon\Tests\Random;

use function Phaenon\Tests\children;
use function Phaenon\Tests\is_running;

return new class () extends Kind {
    public function needs(): array
    {
        return ['extensions' => ['pcntl']];
    }

    public function actions(): array
    {
        return [
            'exec' => function (mixed $none, Step $step): void {
                $code = $step->between(0, 99);
                exec("echo $step->token 2>&-; exit $code", $lines, $status);
                $step->expect('exec', [[$step->token], $code], [$lines, $status]);
            },
            'popen' => function (mixed $none, Step $step): void {
                $code = $step->between(0, 99);
                $pipe = popen("echo $step->token 2>&-; exit $code", 'r');
                $step->meanwhile();
                $step->expect('popen', ["$step->token\n", $code], [stream_get_contents($pipe), pclose($pipe)]);
            },
            'wait' => function (mixed $none, Step $step): void {
                $code = $step->between(0, 99);
                $process = proc_open(['sh', '-c', "sleep 0.002; exit $code"], [], $pipes);
                // This reaps a child that has already ended.
                ['pid' => $child, 'running' => $isRunning, 'exitcode' => $status] = proc_get_status($process);
                try {
                    $step->expect('the status', $code, $isRunning ? $this->reap($child, $step) : $status);
                } finally {
                    cleanUp(fn () => proc_close($process));
                }
            },
        ];
    }

    private function reap(int $child, Step $step): int
    {
        if ($step->pick(true, false) && function_exists('pcntl_waitid')) {
            return pcntl_waitid(P_PID, $child, $info, WEXITED) ? $info['status'] : -1;
        }
        return pcntl_waitpid($child, $status) === $child ? pcntl_wexitstatus($status) : -1;
    }

    public function audit(Step $step): void
    {
        $step->expect('zombies', [], array_filter(children(), fn (int $pid): bool => !is_running($pid)));
    }
};
