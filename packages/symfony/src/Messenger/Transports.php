<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Messenger;

use Symfony\Component\Messenger\Bridge\Doctrine\Transport\DoctrineTransport;
use Symfony\Component\Messenger\Bridge\Doctrine\Transport\PostgreSqlConnection;
use Symfony\Component\Messenger\Bridge\Redis\Transport\RedisReceivedStamp;
use Symfony\Component\Messenger\Bridge\Redis\Transport\RedisTransport;
use Symfony\Component\Messenger\Envelope;

/** @internal Makes up for transports that expect one message to be finished before the next is fetched. */
final class Transports
{
    /** @var array<string, object> */
    private array $connections = [];

    /** @var \WeakMap<object, array{string, bool}> The id of each Redis message in hand, and whether it came as new. */
    private \WeakMap $inHand;

    /**
     * @param array<string, object> $receivers
     * @param \Closure(): bool $hasHandlers
     */
    public function __construct(array $receivers, \Closure $hasHandlers)
    {
        $this->inHand = new \WeakMap();
        foreach ($receivers as $name => $receiver) {
            foreach ([RedisTransport::class, DoctrineTransport::class] as $class) {
                if ($receiver instanceof $class) {
                    $this->connections[$name] = (new \ReflectionProperty($class, 'connection'))->getValue($receiver);
                }
            }
            $receiver instanceof RedisTransport && \Closure::bind(function () use ($hasHandlers): void {
                $this->receiver = new RestingRedisReceiver($hasHandlers, $this->connection, $this->serializer);
            }, $receiver, RedisTransport::class)();
        }
    }

    /** Once its queue has been empty, PostgreSQL's would LISTEN, which confines a pool to one connection. */
    public function keepPolling(): void
    {
        foreach ($this->connections as $connection) {
            // @mago-expect analysis:non-existent-property (`$this` is the connection)
            $connection instanceof PostgreSqlConnection && (fn () => $this->queueEmptiedAt = null)->call($connection);
        }
    }

    /** Older Redis transports hand out their oldest pending message again, as if its worker had died. */
    public function isRepeat(Envelope $envelope, string $transport): bool
    {
        $id = self::id($envelope, $transport);
        if ($id === null || $this->find($id) !== null) {
            return $id !== null;
        }
        $connection = $this->connections[$transport] ?? null;
        // @mago-expect analysis:non-existent-property (`$this` is the connection)
        $isNew = $connection !== null && (fn () => !($this->couldHavePendingMessages ?? true))->call($connection);
        $this->inHand[$envelope->getMessage()] = [$id, $isNew];

        return false;
    }

    /**
     * Has the transport go on with new messages. That is refused unless the repeated one came as new, since what a
     * dead worker has left may be waiting behind it.
     */
    public function skipRepeats(Envelope $repeated, string $transport): bool
    {
        // @mago-expect analysis:invalid-destructuring-source,possibly-null-argument (a repeated one is in hand)
        [, $isNew] = $this->find(self::id($repeated, $transport));
        // @mago-expect analysis:non-existent-property(3),possibly-null-operand (`$this` is the connection)
        $isNew && (function (): void {
            $this->couldHavePendingMessages = false;
            // The next look for pending messages must not come before the next fetch.
            $this->nextClaim = microtime(true) + max($this->claimInterval, 1);
        })->call($this->connections[$transport]);

        return $isNew;
    }

    private static function id(Envelope $envelope, string $transport): ?string
    {
        $stamp = $envelope->last(RedisReceivedStamp::class);

        return $stamp === null ? null : "$transport {$stamp->getId()}";
    }

    /** @return ?array{string, bool} */
    private function find(string $id): ?array
    {
        foreach ($this->inHand as $entry) {
            if ($entry[0] === $id) {
                return $entry;
            }
        }

        return null;
    }
}
