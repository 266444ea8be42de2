<?php

/** Real servers on loopback. Each lives until it is killed or the PHP process that started it ends. */

require_once __DIR__ . '/common.php';

final class Server
{
    /** Kills the server's process group when our end of its stdin closes, however this process ends. */
    private const WARDEN = 'setsid "$@" </dev/null >log 2>&1 & read _; kill -$0 -$!; wait; rm -rf "$PWD"';

    public readonly string $host;
    public readonly int $port;
    public readonly string $directory;
    private ?string $driver = null;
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
        $server->driver = 'mysql';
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
        $server->driver = 'pgsql';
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

    public static function memcached(): self
    {
        $server = new self();
        $command = [self::program('memcached'), '-l', $server->host, '-p', $server->port, '-u', 'root', '-t', '1'];
        return $server->start(null, $command);
    }

    public static function mongodb(): self
    {
        $server = new self();
        return $server->start(null, [
            self::program('mongod'), '--dbpath', '.', '--bind_ip', $server->host, '--port', $server->port,
            '--nounixsocket', '--wiredTigerCacheSizeGB', '0.25',
        ]);
    }

    /** Its suffix is dc=test, and cn=admin,dc=test has the password "secret". */
    public static function ldap(): self
    {
        $server = new self();
        file_put_contents("$server->directory/slapd.conf", <<<CONF
            include /etc/ldap/schema/core.schema
            database ldif
            suffix dc=test
            rootdn cn=admin,dc=test
            rootpw secret
            directory $server->directory
            CONF);
        $url = $server->url('', 'ldap');
        return $server->start(null, [self::program('slapd'), '-d', '0', '-f', 'slapd.conf', '-h', $url]);
    }

    /** Anonymous users may write. */
    public static function ftp(): self
    {
        $server = new self();
        $command = ['/usr/bin/python3', '-m', 'pyftpdlib', '-w', '-i', $server->host, '-p', $server->port, '-d', '.'];
        return $server->start(null, $command);
    }

    /** It takes no passwords. */
    public static function ssh(): self
    {
        $server = new self();
        $script = '"$0" -t ed25519 -f key && exec "$1" -F -E -s -r key -P pid -p "$2"';
        $programs = [self::program('dropbearkey'), self::program('dropbear')];
        return $server->start('Not backgrounding', ['sh', '-c', $script, ...$programs, "$server->host:$server->port"]);
    }

    public static function rabbitmq(): self
    {
        [$server, $mapper, $node] = [new self(), new self(), new self()];
        $mapper->start(null, ['env', "ERL_EPMD_ADDRESS=$mapper->host", 'epmd', '-port', $mapper->port]);
        file_put_contents("$server->directory/rabbitmq.conf", <<<CONF
            listeners.tcp.1 = $server->host:$server->port
            distribution.listener.interface = 127.0.0.1
            loopback_users = none
            CONF);
        rmdir($node->directory);
        return $server->start(null, [
            'env', "HOME=$server->directory", 'RABBITMQ_MNESIA_BASE=data', 'RABBITMQ_LOG_BASE=logs',
            "RABBITMQ_CONFIG_FILE=$server->directory/rabbitmq.conf", 'RABBITMQ_ENABLED_PLUGINS_FILE=plugins',
            "RABBITMQ_NODENAME=test$server->port@localhost", "RABBITMQ_DIST_PORT=$node->port",
            "ERL_EPMD_PORT=$mapper->port", 'RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+S 1 -start_epmd false',
            '/usr/lib/rabbitmq/bin/rabbitmq-server',
        ]);
    }

    /** See soap-service.php. */
    public static function soap(): self
    {
        $server = new self();
        $command = [self::program('sh'), '-c', 'exec "$0" ' . getenv('TEST_PHP_EXTRA_ARGS') . ' "$@"', PHP_BINARY];
        return $server->start(null, [...$command, '-S', "$server->host:$server->port", __DIR__ . '/soap-service.php']);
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

    /** Shows its directory "source" as "mount", with no cache in between. The file "pid" names its process. */
    public static function fuse(): self
    {
        $announce = 'until mountpoint -q mount; do sleep 0.01; done && echo mounted';
        $script = "mkdir source mount; echo $$ >pid; $announce & exec bindfs -f -o direct_io source mount";
        return (new self())->start('mounted', ['sh', '-c', $script], 'TERM');
    }

    /** A relay to this server that adds 1 ms to each answer. */
    public function withLatency(): self
    {
        $relay = new self();
        $relay->driver = $this->driver;
        $addresses = [$relay->url('', 'tcp'), $this->url('', 'tcp')];
        return $relay->start('listening', [PHP_BINARY, '-n', __DIR__ . '/latency.php', ...$addresses]);
    }

    /** Has a relay keep all answers back, or let them pass again. */
    public function hold(bool $holds = true): void
    {
        $holds ? touch("$this->directory/hold") : array_map(unlink(...), glob("$this->directory/h[oe]ld*"));
    }

    /** On how many connections a relay has kept an answer back. */
    public function held(): int
    {
        return count(glob("$this->directory/held.*"));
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

    /** For PDO, on MariaDB or PostgreSQL. */
    public function dsn(): string
    {
        $database = ['mysql' => 'test', 'pgsql' => 'postgres'][$this->driver];
        return "$this->driver:host=$this->host;port=$this->port;dbname=$database";
    }

    public function pdo(): PDO
    {
        return new PDO($this->dsn(), 'test');
    }

    public function mysqli(): mysqli
    {
        return new mysqli($this->host, 'test', '', 'test', $this->port);
    }

    /** For pg_connect(). */
    public function conninfo(): string
    {
        return "host=$this->host port=$this->port dbname=postgres user=test";
    }

    public function phpredis(): Redis
    {
        $redis = new Redis();
        $redis->connect($this->host, $this->port);
        return $redis;
    }

    public function kill(): void
    {
        if (is_resource($this->lifeline)) {
            fclose($this->lifeline);
            proc_close($this->warden);
        }
    }

    public static function mayMount(): bool
    {
        return self::isRoot() && is_writable('/dev/fuse');
    }

    private static function isRoot(): bool
    {
        return fileowner('/proc/self') === 0;
    }

    /** Writes key.pem, and certificate.pem for "localhost". */
    private function certify(): void
    {
        [$certificate, $key] = self_signed("$this->directory/openssl.cnf");
        file_put_contents("$this->directory/certificate.pem", $certificate);
        file_put_contents("$this->directory/key.pem", $key);
        chmod("$this->directory/key.pem", 0600);
    }

    /** With no `$readyLine`, it is ready once it accepts a connection. */
    private function start(?string $readyLine, array $command, string $signal = 'KILL'): self
    {
        touch("$this->directory/log");
        $streams = [['pipe', 'r'], ['null'], ['null']];
        $command = ['sh', '-c', self::WARDEN, $signal, ...$command];
        $this->warden = proc_open($command, $streams, $pipes, $this->directory);
        $this->lifeline = $pipes[0];
        register_shutdown_function($this->kill(...));
        for ($giveUp = time() + 90; time() < $giveUp; usleep(10_000)) {
            $log = file_get_contents("$this->directory/log");
            if ($readyLine ? str_contains($log, $readyLine) : @stream_socket_client($this->url('', 'tcp'))) {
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
        ...in_array('bindfs', $programs) && !Server::mayMount() ? ['the right to mount a FUSE file system'] : [],
    ];
    if ($missing) {
        die('skip needs ' . implode(', ', $missing));
    }
}
