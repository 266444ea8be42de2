<?php

namespace Phaenon\Tests\Random;

use SplFileObject;

use function Phaenon\Tests\scratch_path;

// Both ends of a FIFO are opened at once, and each waits for the other.
return new class () extends Kind {
    public function needs(): array
    {
        return ['extensions' => ['posix']];
    }

    public function actions(): array
    {
        return ['meet' => function (mixed $none, Step $step): void {
            posix_mkfifo($path = scratch_path(), 0600);
            $read = $step->pick(file_get_contents(...), fn (string $path) => (new SplFileObject($path))->fgets());
            $ends = [
                fn () => $step->expect('what was read', "$step->token\n", $read($path)),
                fn () => file_put_contents($path, "$step->token\n"),
            ];
            try {
                \together(...$step->pick($ends, array_reverse($ends)));
            } finally {
                unlink($path);
            }
        }];
    }
};
