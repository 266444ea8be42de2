<?php

/** Real servers on loopback. Each lives until it is killed or the PHP process that started it ends. */

final class Server
{
    /** Kills the server's process group when our end of its stdin closes, however this process ends. */
    private const WARDEN = 'setsid "$@" </dev/null >log 2>&1 & read _; kill -$0 -$!; wait; rm -rf "$PWD"';

    public readonly string $host;
    public readonly int $port;
    public readonly string $directory;
    private $warden;
    private $lifeline;

    private function __construct()
    {
        // An address per process, so that no parallel test takes the port before the server binds it.
        $this->host = long2ip(0x7f400000 | getmypid());
        $probe = stream_socket_server("tcp://$this->host:0");
        $this->port = parse_url(stream_socket_get_name($probe, false), PHP_URL_PORT);
        $this->directory = sys_get_temp_dir() . '/phaenon-' . bin2hex(random_bytes(6));
        mkdir($this->directory);
    }

    public static function program(string $name): ?string
    {
        $folders = [...explode(':', getenv('PATH')), '/usr/sbin', ...glob('/usr/lib/postgresql/*/bin')];
        return current(array_filter(array_map(fn ($folder) => "$folder/$name", $folders), 'is_executable')) ?: null;
    }

    public static function mariadb(bool $tls = false): self
    {
        $server = new self();
        mkdir("$server->directory/test");
        $tls && $server->certify();
        return $server->start('ready for connections', [
            self::program('mariadbd'), '--no-defaults', "--datadir=$server->directory", '--socket=socket',
            "--tmpdir=$server->directory", "--bind-address=$server->host", "--port=$server->port",
            '--skip-grant-tables', '--skip-name-resolve', '--innodb-log-file-size=4M', '--innodb-use-native-aio=0',
            '--innodb-buffer-pool-size=16M', '--innodb-flush-method=nosync', ...(self::isRoot() ? ['--user=root'] : []),
            ...($tls ? ["--ssl-cert=$server->directory/certificate.pem", "--ssl-key=$server->directory/key.pem"] : []),
        ]);
    }

    public static function postgres(bool $tls = false): self
    {
        $server = new self();
        $tls && $server->certify();
        $unprivileged = [];
        if (self::isRoot()) {
            array_map(fn ($path) => chown($path, 65534), [$server->directory, ...glob("$server->directory/*")]);
            $unprivileged = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
        }
        // Ended by QUIT, its immediate shutdown: KILL would leave its backends and shared memory behind.
        $script = '"$0" -D data -U test -A trust --no-sync --no-locale -E UTF8 && exec "$@"';
        return $server->start('ready to accept connections', [
            ...$unprivileged, 'sh', '-c', $script, self::program('initdb'), self::program('postgres'), '-D', 'data',
            '-F', '-k', '', '-h', $server->host, '-p', $server->port,
            ...($tls ? ['--ssl=on', '--ssl-cert-file=../certificate.pem', '--ssl-key-file=../key.pem'] : []),
        ], 'QUIT');
    }

    public static function redis(): self
    {
        $server = new self();
        return $server->start('Ready to accept connections', [
            self::program('redis-server'), '--bind', $server->host, '--port', $server->port, '--save', '',
            '--protected-mode', 'no',
        ]);
    }

    /** See origin.php for its routes. With TLS, its certificate is for "localhost". */
    public static function http(bool $tls = false): self
    {
        $server = new self();
        $tls && $server->certify();
        $address = ($tls ? 'tls' : 'tcp') . "://$server->host:$server->port";
        return $server->start('listening', [PHP_BINARY, '-n', __DIR__ . '/origin.php', $address]);
    }

    /** Each of its replies takes 1 ms. See mail() for what it has received. */
    public static function smtp(): self
    {
        $server = new self();
        return $server->start('listening', [PHP_BINARY, '-n', __DIR__ . '/smtp.php', $server->url('', 'tcp')]);
    }

    /** A relay to this server that adds 1 ms to each answer. */
    public function withLatency(): self
    {
        $relay = new self();
        $addresses = [$relay->url('', 'tcp'), $this->url('', 'tcp')];
        return $relay->start('listening', [PHP_BINARY, '-n', __DIR__ . '/latency.php', ...$addresses]);
    }

    /** What an SMTP server has received since the last call, sorted, each as "recipient: body". */
    public function mail(): array
    {
        $messages = array_map('json_decode', file("$this->directory/mail"));
        file_put_contents("$this->directory/mail", '');
        sort($messages);
        return $messages;
    }

    public function url(string $path, string $scheme = 'http'): string
    {
        return "$scheme://$this->host:$this->port$path";
    }

    public function kill(): void
    {
        if (is_resource($this->lifeline)) {
            fclose($this->lifeline);
            proc_close($this->warden);
        }
    }

    private static function isRoot(): bool
    {
        return fileowner('/proc/self') === 0;
    }

    /** Writes key.pem, and certificate.pem for "localhost". */
    private function certify(): void
    {
        file_put_contents($config = "$this->directory/openssl.cnf", "[req]\ndistinguished_name=name\n[name]\n");
        $options = ['config' => $config, 'digest_alg' => 'sha256', 'private_key_bits' => 2048];
        $key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1'] + $options);
        $request = openssl_csr_new(['commonName' => 'localhost'], $key, $options);
        $certificate = openssl_csr_sign($request, null, $key, 1, $options);
        openssl_x509_export_to_file($certificate, "$this->directory/certificate.pem");
        openssl_pkey_export_to_file($key, "$this->directory/key.pem", null, $options);
        chmod("$this->directory/key.pem", 0600);
    }

    private function start(string $readyLine, array $command, string $signal = 'KILL'): self
    {
        touch("$this->directory/log");
        $streams = [['pipe', 'r'], ['null'], ['null']];
        $command = ['sh', '-c', self::WARDEN, $signal, ...$command];
        $this->warden = proc_open($command, $streams, $pipes, $this->directory);
        $this->lifeline = $pipes[0];
        register_shutdown_function($this->kill(...));
        for ($giveUp = time() + 40; time() < $giveUp; usleep(10_000)) {
            if (str_contains($log = file_get_contents("$this->directory/log"), $readyLine)) {
                return $this;
            }
        }
        throw new RuntimeException("The server did not start:\n$log");
    }
}

/** For SKIPIF sections. Libraries are files on the include path. */
function needs(array $extensions = [], array $programs = [], array $libraries = []): void
{
    $missing = [
        ...array_map(fn ($name) => "ext-$name", array_filter($extensions, fn ($name) => !extension_loaded($name))),
        ...array_filter($programs, fn ($name) => !Server::program($name)),
        ...array_filter($libraries, fn ($file) => !stream_resolve_include_path($file)),
    ];
    if ($missing) {
        die('skip needs ' . implode(', ', $missing));
    }
}
