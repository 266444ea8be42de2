<?php

/** Programs that have PHP as a library: Apache, and a host of our own on the embed SAPI. */

namespace Phaenon\Tests;

use Server;

require_once __DIR__ . '/processes.php';
require_once __DIR__ . '/servers.php';

function php_config(string $option): string
{
    return trim(shell_exec(escapeshellarg(getenv('PHP_CONFIG') ?: 'php-config') . " $option"));
}

/** The library that was built with this PHP, in that folder below its prefix. */
function php_library(string $folder): ?string
{
    $stem = php_config('--prefix') . "/$folder/libphp";
    return current(array_filter([$stem . substr(PHP_VERSION, 0, 3) . '.so', "$stem.so"], 'is_file')) ?: null;
}

/** For SKIPIF sections. */
function needs_host(string $sapi): void
{
    php_library($sapi === 'embed' ? 'lib' : 'lib/apache2/modules') ?? die("skip this PHP has no $sapi SAPI");
    needs(['pdo_pgsql', 'pdo_sqlite', 'sockets', 'curl', 'pcntl'], ['initdb', 'postgres']);
}

/** The environment in which a host gets the extensions and settings of the test run. */
function host_environment(): array
{
    preg_match_all('/^([\w.]+)=(.*)/m', shell_exec("printf '%s\n' " . getenv('TEST_PHP_EXTRA_ARGS')), $settings);
    $line = fn (string $name, string $value): string => ctype_alnum($value) ? "$name=$value\n" : "$name=\"$value\"\n";
    $lines = array_map($line, $settings[1], $settings[2]);
    file_put_contents($ini = scratch_path(), [...$lines, "display_errors=1\nhtml_errors=0\n"]);
    return ['PHPRC' => $ini, 'PHP_INI_SCAN_DIR' => '/nonexistent'] + getenv();
}

/** Starts the servers that hosted-page.php calls, and returns a copy of it that any user may read. */
function hosted_page(): string
{
    [$database, $origin] = [Server::postgres(), Server::http()];
    putenv("PAGE_DSN={$database->dsn()};user=test;sslmode=disable");
    putenv('PAGE_URL=' . $origin->url('/slow/curl'));
    copy(__DIR__ . '/hosted-page.php', $page = scratch_path() . '.php');
    return $page;
}

/** Builds and runs embed.c, and returns its output and status. */
function embed(string $script, int $starts, int $threads = 0, int $requests = 1): string
{
    [$host, $library] = [scratch_path(), php_library('lib')];
    $files = array_map('escapeshellarg', [__DIR__ . '/embed.c', $library, '-Wl,-rpath,' . dirname($library)]);
    $errors = shell_exec("cc -D_GNU_SOURCE -pthread -o $host " . php_config('--includes') . ' ' . implode(' ', $files));
    $command = [$host, $starts, $threads, $requests, $script];
    $process = proc_open($command, [['null'], ['pipe', 'w'], ['redirect', 1]], $pipes, null, host_environment());
    return $errors . stream_get_contents($pipes[1]) . 'status ' . proc_close($process) . "\n";
}

/** Apache with mod_php, until this process ends. */
final class Apache
{
    private string $address;
    private string $config;
    private int $generation = 0;
    private mixed $process;

    public function __construct(private string $page)
    {
        $probe = stream_socket_server('tcp://' . long2ip(0x7f400000 | getmypid()) . ':0');
        $this->address = stream_socket_get_name($probe, false);
        fclose($probe);
        $this->config = scratch_path();
        $this->configure();
        // It signals its whole process group, so it gets one of its own.
        $command = ['setsid', 'setpriv', '--pdeathsig', 'TERM', Server::program('apache2'), '-DFOREGROUND'];
        $this->process = proc_open([...$command, '-f', $this->config], [['null']], $pipes, null, host_environment());
    }

    public function stop(): void
    {
        proc_terminate($this->process);
        proc_close($this->process);
    }

    public function reloadGracefully(): void
    {
        $this->configure();
        proc_terminate($this->process, SIGUSR1);
    }

    /** The page, from a worker that has the latest configuration. */
    public function get(): string
    {
        $url = "http://$this->address/generation$this->generation";
        return eventually(function () use ($url, &$body): bool {
            return (bool) ($body = @file_get_contents($url));
        }) ? $body : file_get_contents("$this->config.log");
    }

    private function configure(): void
    {
        $this->generation++;
        $modules = dirname($library = php_library('lib/apache2/modules'));
        file_put_contents($this->config, <<<CONFIG
            LoadModule mpm_prefork_module $modules/mod_mpm_prefork.so
            LoadModule authz_core_module $modules/mod_authz_core.so
            LoadModule alias_module $modules/mod_alias.so
            LoadModule php_module $library
            ServerName localhost
            Listen $this->address
            User #65534
            Group #65534
            StartServers 1
            MinSpareServers 1
            PidFile $this->config.pid
            ErrorLog $this->config.log
            Alias /generation$this->generation $this->page
            SetHandler application/x-httpd-php

            CONFIG);
    }
}
