<?php

declare(strict_types=1);

namespace Example\Http;

use function phasync\hooked\request_parse_body;
use function phasync\hooked\sapi;

/** A directory of PHP pages. */
final class Site
{
    private readonly string $root;

    public function __construct(string $root)
    {
        $this->root = realpath($root) ?: throw new \InvalidArgumentException("No such directory: $root");
    }

    /** Runs the page that $request names, and says whether the connection can take another request. */
    public function answer(Request $request, Connection $connection): bool
    {
        $exchange = new Exchange($request, $connection);
        $script = $this->find(rawurldecode($request->path));

        (new \Scope())->run(function () use ($request, $connection, $exchange, $script): void {
            $name = substr($script ?? '', \strlen($this->root));
            $_SERVER = $request->headers + [
                'REQUEST_METHOD' => $request->method,
                'REQUEST_URI' => $request->uri,
                'REQUEST_TIME' => time(),
                'QUERY_STRING' => $request->query,
                'SERVER_PROTOCOL' => "HTTP/$request->protocol",
                'REMOTE_ADDR' => trim(substr($connection->peer, 0, (int) strrpos($connection->peer, ':')), '[]'),
                'DOCUMENT_ROOT' => $this->root,
                'SCRIPT_FILENAME' => $script,
                'SCRIPT_NAME' => $name,
                'PHP_SELF' => $name,
            ] + array_filter([
                'CONTENT_TYPE' => $request->headers['HTTP_CONTENT_TYPE'] ?? null,
                'CONTENT_LENGTH' => $request->headers['HTTP_CONTENT_LENGTH'] ?? null,
            ], is_string(...));
            try {
                sapi(static fn () => self::runPage($request, $script), $exchange);
            } catch (\Throwable $uncaught) {
                // From what runs after the page, such as an output handler or the saving of its session.
                error_log("Uncaught $uncaught");
            }
        });

        return $exchange->finish();
    }

    private function find(string $path): ?string
    {
        $path .= str_ends_with($path, '/') ? 'index.php' : '';
        $file = str_ends_with($path, '.php') && !str_contains($path, "\0") ? realpath($this->root . $path) : false;

        return $file !== false && str_starts_with($file, "$this->root/") ? $file : null;
    }

    private static function runPage(Request $request, ?string $script): void
    {
        if ($script === null) {
            http_response_code(404);
            echo "Not found\n";

            return;
        }
        parse_str($request->query, $_GET);
        $_COOKIE = $request->cookies();
        try {
            [$_POST, $_FILES] = $request->postsForm() ? request_parse_body() : [[], []];
        } catch (\RequestParseBodyException $refused) {
            // As under any other server, the page runs without its form.
            trigger_error($refused->getMessage(), E_USER_WARNING);
        }
        $_REQUEST = array_replace_recursive($_GET, $_POST);

        try {
            (static fn () => require func_get_arg(0))($script);
        } catch (\Throwable $uncaught) {
            error_log("Uncaught $uncaught");
            headers_sent() || http_response_code(500);
        }
    }
}
