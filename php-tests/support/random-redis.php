<?php

namespace Phaenon\Tests\Random;

use Server;
use Throwable;

/** What phpredis and Predis have in common. */
abstract class RedisClient extends Kind
{
    /** Not the default, so that a connection that is opened again must select it again. */
    protected const DATABASE = 3;

    protected Server $server;

    public function start(): void
    {
        $this->server = Server::redis()->withLatency();
        // Redis ends a blocking call only at a tick of its clock.
        $socket = stream_socket_client($this->server->url('', 'tcp'));
        fwrite($socket, "CONFIG SET hz 100\r\n") && fgets($socket);
    }

    public function actions(): array
    {
        return [
            'echo' => function (object $redis, Step $step): void {
                $text = str_repeat($step->token, $step->pick(1, 1, 8000));
                $step->expect('echo', $text, self::answer($redis->echo($text)));
            },
            'keep' => function (object $redis, Step $step): void {
                self::answer($redis->setex($step->token, 600, $step->token));
                $step->meanwhile();
                $value = ((array) self::answer($redis->mget([$step->token])))[0] ?? null;
                $step->expect('kept value', $step->token, $this->wasClosed($redis) ? ($value ?: $step->token) : $value);
            },
            'wait' => function (object $redis, Step $step): void {
                $step->expect('an empty list', null, $this->raw($redis, 'BLPOP', "no$step->token", '0.001') ?: null);
            },
            'transaction' => function (object $redis, Step $step): void {
                self::answer($redis->multi());
                try {
                    self::answer($redis->echo("{$step->token}a"));
                    $step->meanwhile();
                    self::answer($redis->echo("{$step->token}b"));
                    $step->expect('exec', ["{$step->token}a", "{$step->token}b"], self::answer($redis->exec()));
                } catch (Throwable $error) {
                    cleanUp(fn () => $redis->discard());
                    throw $error;
                }
            },
        ];
    }

    abstract protected function raw(object $redis, string ...$command): mixed;

    protected function wasClosed(object $redis): bool
    {
        return false;
    }

    protected static function answer(mixed $answer): mixed
    {
        return $answer === false ? throw new \Exception('the call failed') : $answer;
    }
}
