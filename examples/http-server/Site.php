<?php

declare(strict_types=1);

namespace Example\Http;

use Phaenon\Concurrent\Scope as Tasks;

use function phasync\hooked\request_parse_body;
use function phasync\hooked\sapi;

/** A directory of PHP pages. */
final class Site
{
    private const FORM = '~^(application/x-www-form-urlencoded|multipart/form-data)([;, ]|$)~i';

    private readonly string $root;
    private readonly int $timeLimit;
    /** @var array<string, array<string, string>> what find() has said, by path */
    private array $found = [];
    private int $foundAt = 0;
    /** The size of PHP's cache of real paths at the last look, unless that is empty or off. */
    private ?int $realPaths = null;
    // These two methods are made into closures once, not for each request.
    private readonly \Closure $serve;
    private readonly \Closure $runPage;

    public function __construct(string $root)
    {
        $this->root = realpath($root) ?: throw new \InvalidArgumentException("No such directory: $root");
        // A page runs in its own directory, which costs nothing where that is the worker's.
        chdir($this->root);
        // The limit is for each page, not for the worker.
        $this->timeLimit = (int) ini_get('max_execution_time');
        $this->timeLimit === 0 || set_time_limit(0);
        [$this->serve, $this->runPage] = [$this->serve(...), $this->runPage(...)];
    }

    /** Runs the page that $request names, and says whether the connection can take another request. */
    public function answer(Request $request, Connection $connection): bool
    {
        // The other connections are read first: like work runs faster together, and responses then leave together.
        Tasks::sleep(0);
        $exchange = new Exchange($request, $connection);
        (new \Scope())->run($this->serve, $request, $connection, $exchange);

        return $exchange->skipRest();
    }

    private function serve(Request $request, Connection $connection, Exchange $exchange): void
    {
        $_SERVER = $request->variables($connection->variables, $this->find($request->path));
        $_GET = $_POST = $_FILES = [];
        $request->query === '' || parse_str($request->query, $_GET);
        $_COOKIE = $request->cookies();
        try {
            sapi($this->runPage, $exchange, isolated: true, buffer: Exchange::HOLD);
        } catch (\Throwable $uncaught) {
            error_log("Uncaught $uncaught");
        }
    }

    /** @return array<string, string> where the page is, as $_SERVER says it; nothing if there is none */
    private function find(string $path): array
    {
        // Look again each second, and when a page has removed or renamed a file, which clears PHP's cache.
        if ($this->foundAt !== time() || $this->realPaths !== realpath_cache_size()) {
            [$this->found, $this->foundAt] = [[], time()];
        } elseif (isset($this->found[$path])) {
            return $this->found[$path];
        }
        [$name, $rest] = explode('.php/', rawurldecode($path), 2) + [1 => null];
        $name .= $rest !== null ? '.php' : (str_ends_with($name, '/') ? 'index.php' : '');
        $file = str_ends_with($name, '.php') && !str_contains($name, "\0") ? realpath($this->root . $name) : false;
        $this->realPaths = realpath_cache_size() ?: null;
        // Neither realpath() nor the cache of the last stat notices soon that another process has removed a file.
        clearstatcache();
        if ($file === false || !str_starts_with($file, "$this->root/") || !is_file($file)) {
            return [];
        }
        $name = substr($file, \strlen($this->root));
        $found = ['DOCUMENT_ROOT' => $this->root, 'SCRIPT_FILENAME' => $file, 'SCRIPT_NAME' => $name];
        $rest === null || $found['PATH_INFO'] = "/$rest";
        $found['PHP_SELF'] = $name . ($found['PATH_INFO'] ?? '');

        // The other ways to spell a page's path are endless.
        return $name === $path || $name === "{$path}index.php" ? $this->found[$path] = $found : $found;
    }

    private function runPage(): void
    {
        $script = $_SERVER['SCRIPT_FILENAME'] ?? null;
        if ($script === null) {
            http_response_code(404);
            echo "Not found\n";

            return;
        }
        try {
            if ($_SERVER['REQUEST_METHOD'] === 'POST' && preg_match(self::FORM, $_SERVER['CONTENT_TYPE'] ?? '')) {
                [$_POST, $_FILES] = request_parse_body();
            }
        } catch (\RequestParseBodyException $refused) {
            // As under any other server, the page runs without its form.
            trigger_error($refused->getMessage(), E_USER_WARNING);
        }
        $_REQUEST = $_POST ? array_replace_recursive($_GET, $_POST) : $_GET;
        \dirname($script) === $this->root || chdir(\dirname($script));
        $this->timeLimit === 0 || set_time_limit($this->timeLimit);

        self::load($script);
    }

    /** Keeps the server's variables from the page. */
    private static function load(): void
    {
        require \func_get_arg(0);
    }
}
