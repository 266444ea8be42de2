<?php

namespace Phaenon\Tests\Random;

// Real-time signals are queued, so each that was raised is received once.
return new class () extends Kind {
    private array $opened = [];

    public function needs(): array
    {
        return ['extensions' => ['pcntl', 'posix']];
    }

    public function start(): void
    {
        pcntl_sigprocmask(SIG_BLOCK, $this->signals());
    }

    public function open(Step $step): object
    {
        return $this->opened[] = (object) ['raised' => [], 'received' => []];
    }

    public function actions(): array
    {
        return [
            'raise' => fn (object $log, Step $step)
                => posix_kill(getmypid(), $log->raised[] = $step->pick(...$this->signals())),
            'wait' => fn (object $log, Step $step) => briefly($step, function () use ($log, $step): void {
                $signal = $step->pick(...$this->signals());
                $wait = $step->pick(pcntl_sigwaitinfo(...), fn ($set) => pcntl_sigtimedwait($set, seconds: 30));
                $step->expect('the signal', $signal, $wait([$signal]));
                $log->received[] = $signal;
            }),
        ];
    }

    public function audit(Step $step): void
    {
        $logs = array_splice($this->opened, 0);
        $all = fn (string $list): array => array_merge(...array_column($logs, $list));
        [$raised, $received] = [$all('raised'), $all('received')];
        while (($signal = pcntl_sigtimedwait($this->signals(), nanoseconds: 1)) > 0) {
            $received[] = $signal;
        }
        sort($raised);
        sort($received);
        $step->expect('signals', $raised, $received);
    }

    /** A thread-safe PHP uses the first real-time signal itself. */
    private function signals(): array
    {
        return [SIGRTMIN + 1, SIGRTMIN + 2];
    }
};
