<?php

namespace Phaenon\Tests\Random;

use function Phaenon\Tests\children;
use function Phaenon\Tests\is_running;

return new class () extends Kind {
    public function open(Step $step): mixed
    {
        return null;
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
        ];
    }

    public function audit(Step $step): void
    {
        $step->expect('zombies', [], array_filter(children(), fn (int $pid): bool => !is_running($pid)));
    }
};
