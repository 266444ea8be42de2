<?php

/** A Laravel application on disk, with phaenon/laravel installed, whose `artisan` runs as a process. */

use function Phaenon\Tests\{eventually, php_command};

require_once __DIR__ . '/libraries.php';
require_once __DIR__ . '/processes.php';

final class Artisan
{
    private $process;
    private ?int $status = null;

    public function __construct(private readonly string $output, string $folder, array $arguments)
    {
        $streams = [['null'], ['file', $output, 'a'], ['file', $output, 'a']];
        $command = php_command(__DIR__ . '/artisan.php', ...$arguments);
        $this->process = proc_open($command, $streams, $pipes, $folder, ['APPLICATION' => $folder] + getenv());
        register_shutdown_function(fn () => $this->isRunning() && $this->signal(SIGKILL));
    }

    public function pid(): int
    {
        return proc_get_status($this->process)['pid'];
    }

    public function isRunning(): bool
    {
        if ($this->status === null && !($now = proc_get_status($this->process))['running']) {
            $this->status = $now['signaled'] ? -$now['termsig'] : $now['exitcode'];
        }
        return $this->status === null;
    }

    public function signal(int $signal): self
    {
        proc_terminate($this->process, $signal);
        return $this;
    }

    /** The exit status, or minus the signal. */
    public function wait(): int
    {
        $hasEnded = fn () => !$this->isRunning();
        eventually($hasEnded) || eventually($hasEnded) || throw new RuntimeException("It hangs:\n{$this->output()}");
        return $this->status;
    }

    public function output(): string
    {
        return file_get_contents($this->output);
    }
}

final class QueueApplication
{
    private const PROVIDERS = [
        'Auth\Auth', 'Bus\Bus', 'Cache\Cache', 'Foundation\Providers\ConsoleSupport', 'Cookie\Cookie',
        'Database\Database', 'Filesystem\Filesystem', 'Foundation\Providers\Foundation', 'Hashing\Hash',
        'Pipeline\Pipeline', 'Queue\Queue', 'Redis\Redis', 'Session\Session', 'Translation\Translation', 'View\View',
    ];

    public readonly string $folder;
    private int $processes = 0;

    public static function needs(): void
    {
        Site::needs('Illuminate', 'GuzzleHttp', 'Predis');
        needs(['posix'], ['redis-server']);
    }

    public function __construct(public readonly Site $site, public readonly Server $redis)
    {
        $this->folder = "$site->directory/application";
        foreach (['app', 'config', 'bootstrap/cache', 'storage/framework', 'vendor/composer'] as $folder) {
            mkdir("$this->folder/$folder", recursive: true);
        }
        $package = file_get_contents(__DIR__ . '/../../packages/laravel/composer.json');
        file_put_contents("$this->folder/vendor/composer/installed.json", "[$package]");
        file_put_contents("$this->folder/composer.json", '{"autoload": {"psr-4": {"App\\\\": "app/"}}}');
        $id = 'id ' . ($site->driver === 'mysql' ? 'INT AUTO_INCREMENT' : 'SERIAL') . ' PRIMARY KEY';
        array_map($site->connect()->exec(...), [
            "CREATE TABLE jobs ($id, queue VARCHAR(50), payload TEXT, attempts INT, reserved_at INT, available_at INT,
                created_at INT)",
            "CREATE TABLE failed_jobs ($id, uuid TEXT, connection TEXT, queue TEXT, payload TEXT, exception TEXT,
                failed_at TIMESTAMP)",
            "ALTER TABLE users ADD password VARCHAR(9) DEFAULT ''",
        ]);
        $this->configure(
            app: [
                'env' => 'production', 'locale' => 'en', 'fallback_locale' => 'en', 'key' => str_repeat('k', 32),
                'providers' => array_map(fn ($name) => "Illuminate\\{$name}ServiceProvider", self::PROVIDERS),
            ],
            auth: [
                'defaults' => ['guard' => 'web'],
                'guards' => ['web' => ['driver' => 'session', 'provider' => 'users']],
                'providers' => ['users' => ['driver' => 'database', 'table' => 'users']],
            ],
            cache: ['default' => 'redis', 'stores' => ['redis' => ['driver' => 'redis']]],
            database: [
                'default' => 'main',
                'connections' => ['main' => [
                    'driver' => $site->driver, 'host' => $site->host, 'port' => $site->port, 'database' => $site->name,
                    'username' => 'test', 'password' => '',
                ]],
                'redis' => [
                    'client' => extension_loaded('redis') ? 'phpredis' : 'predis',
                    'default' => ['host' => $redis->host, 'port' => $redis->port],
                ],
            ],
            logging: ['default' => 'file', 'channels' => [
                'file' => ['driver' => 'single', 'path' => "$this->folder/log"],
            ]],
            session: ['driver' => 'array', 'lifetime' => 1, 'cookie' => 'session', 'path' => '/', 'domain' => null,
                'secure' => false],
            view: ['paths' => [], 'compiled' => $this->folder],
        );
    }

    /** Starts afresh, on the queue of this driver. */
    public function reset(string $driver, array $settings = []): void
    {
        $settings += ['driver' => $driver, 'table' => 'jobs', 'queue' => 'default', 'retry_after' => 600];
        $this->configure(queue: [
            'default' => 'main',
            'connections' => ['main' => $settings],
            'failed' => ['driver' => 'database-uuids', 'database' => 'main', 'table' => 'failed_jobs'],
        ]);
        array_map($this->site->connect()->exec(...), ['DELETE FROM jobs', 'DELETE FROM failed_jobs']);
        $this->ask('FLUSHALL');
        array_map(unlink(...), glob("$this->folder/gate*"));
        array_map(fn ($file) => file_put_contents("$this->folder/$file", ''), ['notes', 'log']);
    }

    public function artisan(string ...$arguments): Artisan
    {
        return new Artisan("$this->folder/output" . ++$this->processes, $this->folder, $arguments);
    }

    /** With no concurrency, it is the stock worker. */
    public function work(?int $concurrency, string ...$options): Artisan
    {
        $options = [...$options, ...$concurrency ? ["--concurrency=$concurrency"] : []];
        return $this->artisan('queue:work', '--sleep=0.05', ...$options);
    }

    /** @param array $jobs by name, a method of Step, or its properties */
    public function push(array $jobs): void
    {
        $push = $this->artisan('push', json_encode($jobs));
        $push->wait() === 0 || throw new RuntimeException($push->output());
    }

    /** What the jobs and the listeners have noted, less the prefix. */
    public function notes(string $prefix = ''): array
    {
        $notes = preg_filter("/^$prefix/", '', file("$this->folder/notes", FILE_IGNORE_NEW_LINES));
        return array_values($notes);
    }

    public function sorted(string $prefix): array
    {
        $notes = $this->notes($prefix);
        sort($notes);
        return $notes;
    }

    public function await(string $prefix, int $count = 1): void
    {
        $log = fn () => substr(file_get_contents("$this->folder/log"), 0, 1000);
        eventually(fn () => count($this->notes($prefix)) >= $count)
            || throw new RuntimeException("No $count of '$prefix' in " . json_encode($this->notes()) . $log());
    }

    public function open(?string $job = null): void
    {
        touch("$this->folder/gate" . ($job ? "-$job" : ''));
    }

    /** How many jobs are waiting, and how many reserved. */
    public function queued(): array
    {
        [$all, $reserved] = $this->site->connect()->query('SELECT COUNT(*), COUNT(reserved_at) FROM jobs')->fetch();
        return [
            $all - $reserved + $this->ask('LLEN queues:default') + $this->ask('ZCARD queues:default:delayed'),
            $reserved + $this->ask('ZCARD queues:default:reserved'),
        ];
    }

    /** Each row of failed_jobs, as its job's name and its exception's class. */
    public function failures(): array
    {
        $rows = $this->site->connect()->query('SELECT payload, exception FROM failed_jobs')->fetchAll();
        $failures = array_map(fn ($row) => json_decode($row[0])->displayName . ' ' . strtok($row[1], ': '), $rows);
        sort($failures);
        return $failures;
    }

    /** Sends Redis a command whose answer is a number, or of no interest. */
    public function ask(string $command): int
    {
        fwrite($socket = stream_socket_client($this->redis->url('', 'tcp')), "$command\r\n");
        return (int) substr((string) fgets($socket), 1);
    }

    public function configure(array ...$files): void
    {
        foreach ($files as $name => $values) {
            file_put_contents("$this->folder/config/$name.php", '<?php return ' . var_export($values, true) . ';');
        }
    }
}
