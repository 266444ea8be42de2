<?php

namespace Phaenon\Tests\Random;

use Exception;
use Server;

// Lines appended to a file on a FUSE mount. Each that was written is there once and whole.
return new class () extends Kind {
    private Server $mount;
    private array $opened = [];

    public function needs(): array
    {
        return ['programs' => ['bindfs']];
    }

    public function start(): void
    {
        $this->mount = Server::fuse();
    }

    public function open(Step $step): object
    {
        $path = "{$this->mount->directory}/mount/$step->token";
        $log = $this->opened[] = (object) ['path' => $path, 'begun' => [], 'written' => []];
        return (object) ['log' => $log, 'file' => fopen($path, 'a')];
    }

    public function actions(): array
    {
        return [
            'write' => function (object $handle, Step $step): void {
                $handle->log->begun[] = $step->token;
                // PHP buffers the writes that follow an fsync().
                fwrite($handle->file, "$step->token\n") && fflush($handle->file) || throw new Exception('not written');
                $handle->log->written[] = $step->token;
            },
            'sync' => fn (object $handle, Step $step)
                => $step->pick(fsync(...), fdatasync(...))($handle->file) || throw new Exception('not synced'),
            'read' => fn (object $handle, Step $step) => $this->check($handle->log, $step),
        ];
    }

    public function close(mixed $handle, Step $step): void
    {
        fclose($handle->file);
    }

    public function audit(Step $step): void
    {
        foreach (array_splice($this->opened, 0) as $log) {
            $this->check($log, $step);
            unlink($log->path);
        }
    }

    private function check(object $log, Step $step): void
    {
        $written = $log->written;
        $lines = file($log->path, FILE_IGNORE_NEW_LINES);
        $step->expect('lines lost', [], array_diff($written, $lines));
        $step->expect('lines', array_intersect(array_unique($lines), $log->begun), $lines);
    }
};
