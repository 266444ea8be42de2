<?php

namespace Phaenon\Tests\Random;

use function Phaenon\Tests\scratch_path;

return new class () extends Kind {
    /** @var list<string> */
    private array $paths = [];

    public function open(Step $step): object
    {
        return (object) ['path' => $this->paths[] = scratch_path(), 'holders' => [LOCK_SH => 0, LOCK_EX => 0]];
    }

    public function actions(): array
    {
        return ['lock' => function (object $lock, Step $step): void {
            $mode = $step->pick(LOCK_SH, LOCK_EX);
            $file = $step->pick(true, false) ? fopen($lock->path, 'ce') : new \SplFileObject($lock->path, 'ce');
            $flock = fn (int $mode): bool => is_object($file) ? $file->flock($mode) : flock($file, $mode);
            $step->expect('flock', true, $flock($mode));
            $step->expect('rivals', 0, $mode === LOCK_EX ? array_sum($lock->holders) : $lock->holders[LOCK_EX]);
            $lock->holders[$mode]++;
            try {
                $step->meanwhile();
            } finally {
                $lock->holders[$mode]--;
                is_object($file) || $step->pick(true, false) ? $flock(LOCK_UN) : fclose($file);
            }
        }];
    }

    public function audit(Step $step): void
    {
        array_map(unlink(...), array_filter(array_splice($this->paths, 0), file_exists(...)));
    }
};
