<?php

namespace Phaenon\Tests\Random;

use Phaenon\Concurrent\Scope;
use phasync\hooked;
use Server;

require_once __DIR__ . '/../sapi-hosts.php';

// Requests that count their visits in a session, which Redis or memcached locks. No finished visit is lost.
return new class () extends Kind {
    /** @var array<string, string> */
    private array $savePaths;

    public function needs(): array
    {
        return ['extensions' => ['memcached', 'redis', 'session'], 'programs' => ['memcached', 'redis-server']];
    }

    public function start(): void
    {
        [$redis, $memcached] = [Server::redis()->withLatency(), Server::memcached()->withLatency()];
        $this->savePaths = ['redis' => $redis->url('', 'tcp'), 'memcached' => "$memcached->host:$memcached->port"];
    }

    public function open(Step $step): object
    {
        $handler = $step->pick(...array_keys($this->savePaths));
        return (object) ['handler' => $handler, 'id' => $step->token, 'begun' => 0, 'finished' => 0];
    }

    public function actions(): array
    {
        return ['visit' => fn (object $session, Step $step) => (new \Scope())->run(
            fn () => hooked\sapi(fn () => $this->visit($session, $step), new \Host()),
        )];
    }

    private function visit(object $session, Step $step): void
    {
        session_id($session->id);
        $options = ['save_handler' => $session->handler, 'save_path' => $this->savePaths[$session->handler]];
        session_start($options) || throw new \RuntimeException('the session did not start');
        $visits = $_SESSION['visits'] ?? 0;
        $step->expect('visits', max($session->finished, min($visits, $session->begun)), $visits);
        $session->begun = $_SESSION['visits'] = $visits + 1;
        Scope::sleep($step->pick(0, 0.002));
        session_write_close();
        $session->finished = max($session->finished, $visits + 1);
    }
};
