<?php

/** The rules that phpredis and Predis both keep. Their commands have the same names. */

use Phaenon\Concurrent\Scope;

require __DIR__ . '/plain.php';

function checkRedis(Server $server, Closure $connect): void
{
    $redis = $connect();
    show('results', likeNative(fn () => [$redis->blpop(['empty'], 1) ?: null, $redis->echo("a\r\n\0")]));
    show('overlap', together(fn () => $redis->blpop(['jobs'], 30), fn () => $connect()->rpush('jobs', 'job')));

    $big = fn ($letter) => str_repeat($letter, 3_000_000);
    show('own answers', Scope::map(['a', 'b', 'c'], function ($key) use ($redis, $big) {
        $redis->set($key, $big($key));
        Scope::sleep(0);
        return $redis->get($key) === $big($key) ? $redis->echo($key) : 'mixed up';
    }));
    show('own transactions', Scope::map(['x', 'y'], function ($key) use ($redis) {
        $redis->multi();
        $redis->incr($key);
        $redis->echo($key);
        return $redis->exec();
    }));
    show('a wait inside multi', together(function () use ($redis) {
        $redis->multi();
        $redis->echo('first');
        Scope::sleep(0.02);
        $redis->echo('second');
        return $redis->exec();
    }, fn () => $redis->echo('sibling')));
    show('watch', Scope::map([1, 2], function () use ($redis) {
        $redis->watch('count');
        $count = (int) $redis->get('count');
        Scope::sleep(0.02);
        $redis->multi();
        $redis->incr('count');
        return [$count, $redis->exec()];
    }));

    $redis->set('mine', 'kept');
    show('deadline', underDeadline(fn () => $redis->blpop(['late'], 30)));
    $connect()->rpush('late', 'stale');
    show('next call', thrown(fn () => $redis->get('mine')));
    show('the one after', $redis->get('mine'));

    $wait = fn () => thrown(fn () => $redis->blpop(['never'], 30));
    show('killed server', together($wait, $wait, fn () => [usleep(50_000), $server->kill()][0]));
}
