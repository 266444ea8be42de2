<?php

namespace Phaenon\Tests\Random;

use Exception;
use Phaenon\Concurrent\Scope;
use phasync\hooked;

use function Phaenon\Tests\pair;

// Readers and writers on a stream. What is read must be the messages in order, or the start of one that was cut short.
return new class () extends Kind {
    /** @var list<object> */
    private array $channels = [];

    public function needs(): array
    {
        return ['extensions' => ['openssl']];
    }

    public function open(Step $step): object
    {
        $transport = $step->pick('unix', 'tcp', 'tls', 'fifo');
        [$reader, $writer] = Scope::shield(fn () => pair($transport));
        $empty = ['received' => '', 'whole' => [], 'cut' => []];
        return $this->channels[] = (object) (compact('transport', 'reader', 'writer') + $empty);
    }

    public function actions(): array
    {
        return ['read' => $this->read(...), 'write' => $this->write(...)];
    }

    public function close(mixed $handle, Step $step): void
    {
        hooked\fclose($step->pick($handle->reader, $handle->writer));
    }

    public function audit(Step $step): void
    {
        foreach (array_splice($this->channels, 0) as $channel) {
            $isComplete = is_resource($channel->reader);
            \together(
                fn () => $channel->received .= $isComplete ? stream_get_contents($channel->reader) : '',
                fn () => is_resource($channel->writer) && @fclose($channel->writer),
            );
            $pieces = explode("\0", $channel->received);
            $step->expect("$channel->transport: bytes before the first message", '', array_shift($pieces));
            foreach ($pieces as $index => $piece) {
                $mayBeCut = $isComplete || $index < count($pieces) - 1 ? [] : array_slice($channel->whole, 0, 1);
                if ($piece === ($channel->whole[0] ?? null)) {
                    array_shift($channel->whole);
                } else {
                    $sources = array_filter([...$channel->cut, ...$mayBeCut], fn ($it) => str_starts_with($it, $piece));
                    $step->expect("$channel->transport: a message", $sources ? $piece : 'one that was sent', $piece);
                    $channel->cut = array_diff($channel->cut, strlen($piece) > 16 ? $sources : []);
                }
            }
            $step->expect("$channel->transport: messages lost", 0, $isComplete ? count($channel->whole) : 0);
        }
    }

    private function read(object $channel, Step $step): void
    {
        $length = $step->pick(1, 100, 20_000, 400_000);
        $read = $step->pick(
            fn () => hooked\fread($channel->reader, $length),
            fn () => hooked\fgets($channel->reader),
            fn () => hooked\fgetc($channel->reader),
            fn () => hooked\stream_get_contents($channel->reader, $length),
        );
        briefly($step, function () use ($channel, $read): void {
            $bytes = $read();
            $channel->received .= $bytes;
        });
    }

    private function write(object $channel, Step $step): void
    {
        $message = $step->token . implode(' ', range(0, $step->pick(1, 1, 3000, 60_000))) . "\n";
        $channel->cut[$step->token] = $message;
        briefly($step, function () use ($channel, $message, $step): void {
            hooked\fwrite($channel->writer, "\0$message") > strlen($message) || throw new Exception('a short write');
            $channel->whole[] = $message;
            unset($channel->cut[$step->token]);
        });
    }
};
