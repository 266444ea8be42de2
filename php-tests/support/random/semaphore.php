<?php

namespace Phaenon\Tests\Random;

return new class () extends Kind {
    private array $opened = [];

    public function needs(): array
    {
        return ['extensions' => ['sysvsem']];
    }

    public function open(Step $step): object
    {
        return (object) ['semaphore' => $this->opened[] = sem_get(0), 'holders' => 0];
    }

    public function actions(): array
    {
        return ['acquire' => function (object $lock, Step $step): void {
            $step->expect('sem_acquire', true, sem_acquire($lock->semaphore));
            try {
                $step->expect('rivals', 0, $lock->holders++);
                $step->meanwhile();
            } finally {
                $lock->holders--;
                sem_release($lock->semaphore);
            }
        }];
    }

    public function audit(Step $step): void
    {
        foreach (array_splice($this->opened, 0) as $semaphore) {
            $step->expect('free at the end', true, sem_acquire($semaphore));
            sem_remove($semaphore);
        }
    }
};
