<?php

declare(strict_types=1);

namespace Example\Http;

use function phasync\hooked\request_parse_body;
use function phasync\hooked\sapi;

/** A directory of PHP pages. */
final class Site
{
    private readonly string $root;
    private readonly int $timeLimit;
    /** @var array<string, array<string, string>> what find() has said, by path */
    private array $found = [];

    public function __construct(string $root)
    {
        $this->root = realpath($root) ?: throw new \InvalidArgumentException("No such directory: $root");
        // A page runs in its own directory, which costs nothing where that is the worker's.
        chdir($this->root);
        // The limit is for each page, not for the worker.
        $this->timeLimit = (int) ini_get('max_execution_time');
        $this->timeLimit === 0 || set_time_limit(0);
    }

    /** Runs the page that $request names, and says whether the connection can take another request. */
    public function answer(Request $request, Connection $connection): bool
    {
        $exchange = new Exchange($request, $connection);
        (new \Scope())->run(function () use ($request, $connection, $exchange): void {
            $_SERVER = $request->variables($connection->variables, $this->find($request->path));
            $_GET = $_POST = $_FILES = [];
            $request->query === '' || parse_str($request->query, $_GET);
            $_COOKIE = $request->cookies();
            try {
                sapi(fn () => $this->runPage($request), $exchange, isolated: true);
            } catch (\Throwable $uncaught) {
                error_log("Uncaught $uncaught");
            }
        });

        return $exchange->skipRest();
    }

    /** @return array<string, string> where the page is, as $_SERVER says it; nothing if there is none */
    private function find(string $path): array
    {
        $known = $this->found[$path]['SCRIPT_FILENAME'] ?? null;
        if ($known !== null && realpath($known) === $known) {
            return $this->found[$path];
        }
        [$name, $rest] = explode('.php/', rawurldecode($path), 2) + [1 => null];
        $name .= $rest !== null ? '.php' : (str_ends_with($name, '/') ? 'index.php' : '');
        $file = str_ends_with($name, '.php') && !str_contains($name, "\0") ? realpath($this->root . $name) : false;
        if ($file === false || !str_starts_with($file, "$this->root/")) {
            return [];
        }
        $name = substr($file, \strlen($this->root));
        $found = ['DOCUMENT_ROOT' => $this->root, 'SCRIPT_FILENAME' => $file, 'SCRIPT_NAME' => $name];
        $rest === null || $found['PATH_INFO'] = "/$rest";
        $found['PHP_SELF'] = $name . ($found['PATH_INFO'] ?? '');

        // The other ways to spell a page's path are endless.
        return $name === $path || $name === "{$path}index.php" ? $this->found[$path] = $found : $found;
    }

    private function runPage(Request $request): void
    {
        $script = $_SERVER['SCRIPT_FILENAME'] ?? null;
        if ($script === null) {
            http_response_code(404);
            echo "Not found\n";

            return;
        }
        try {
            $request->postsForm() && [$_POST, $_FILES] = request_parse_body();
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
