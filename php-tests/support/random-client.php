<?php

namespace Phaenon\Tests\Random;

use Phaenon\Concurrent\Scope;
use Server;

/** A client of a server, with the rules that hold for all of them. */
abstract class Client extends Kind
{
    /** The relay in front of the server. */
    public Server $server;

    abstract public function connect(): object;

    /** Has the server store or repeat `$text`, and returns what it answers. It throws if a call fails. */
    abstract public function repeat(object $client, string $text): string;

    public function open(Step $step): object
    {
        return $this->connect();
    }

    public function actions(): array
    {
        return ['repeat' => function (object $client, Step $step): void {
            $step->expect('the answer', $step->token, $this->repeat($client, $step->token));
        }];
    }

    protected static function answer(mixed $answer): mixed
    {
        return $answer === false ? throw new \RuntimeException('the call failed') : $answer;
    }

    /** Starts a task for each call, and returns once that many answers are being held back. */
    public function holding(\Closure ...$calls): array
    {
        $this->server->hold();
        $tasks = array_map(fn ($call) => Scope::spawn($call), $calls);
        while ($this->server->held() < count($calls)) {
            Scope::sleep(0.002);
        }
        return $tasks;
    }

    /** `$more` makes the checks of one client, before the server is killed. */
    public static function check(string $name, \Closure $more): void
    {
        $kind = kinds($name)[$name];
        $kind->start();
        [$one, $other] = [$kind->connect(), $kind->connect()];
        $ask = fn ($client, $text) => fn () => \thrown(fn () => @$kind->repeat($client, $text));
        \show('result', \likeNative(fn () => $kind->repeat($kind->connect(), 'text')));
        \show('sharing', \together(...array_map(fn ($text) => $ask($one, $text), ['a', 'b', 'c'])));
        \show('overlap', Scope::run(function () use ($kind, $ask, $one, $other) {
            $tasks = $kind->holding($ask($one, 'a'), $ask($other, 'b'));
            $kind->server->hold(false);
            return array_map(fn ($task) => $task->await(), $tasks);
        }, timeout: 20));

        $kind->server->hold();
        \show('deadline', \underDeadline(fn () => $kind->repeat($other, 'stale')));
        \show('atomic', \underDeadline(fn () => Scope::atomic(fn () => $kind->repeat($kind->connect(), 'stale'))));
        $kind->server->hold(false);
        \show('afterwards', [$ask($other, 'fresh')(), $ask($kind->connect(), 'new')()]);

        $more($kind, $one);
        \show('killed', Scope::run(function () use ($kind, $ask, $one) {
            [$task] = $kind->holding($ask($one, 'lost'));
            $kind->server->kill();
            return $task->await();
        }, timeout: 20));
    }
}
