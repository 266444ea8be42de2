<?php

// Uses extensions and libraries that a restart of PHP unloads, first outside a scope and then in one.

use Phaenon\Concurrent\Scope;

/** What the call returns, and whether a sibling ran while it waited. */
function overlapping(Closure $call): string
{
    return Scope::run(fn () => Scope::spawn(function () use ($call): string {
        $sibling = Scope::spawn(fn () => null);
        return $call() . ($sibling->isComplete() ? '' : ' BLOCKED');
    })->await());
}

function rows(PDO $pdo, string $sql): string
{
    $text = '';
    foreach ($pdo->query($sql) as $row) {
        $text .= $row[0];
    }
    return $text;
}

$postgres = new PDO(getenv('PAGE_DSN'));
socket_create_pair(AF_UNIX, SOCK_STREAM, 0, $pair);
$curl = curl_init(getenv('PAGE_URL'));
curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '']);

echo implode(', ', [
    rows(new PDO('sqlite::memory:'), "SELECT 'sql' UNION ALL SELECT 'ite'"),
    overlapping(fn () => rows($postgres, "SELECT 'postgres' FROM pg_sleep(0.1)")),
    overlapping(fn () => curl_exec($curl)),
    overlapping(fn () => usleep(20_000) ?? 'sleep'),
    Scope::map([fn () => socket_read($pair[0], 9), fn () => socket_write($pair[1], 'socket')], fn ($it) => $it())[0],
]) . "\n";
