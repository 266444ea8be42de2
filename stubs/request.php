<?php

// Declarations for IDEs and static analysis. The extension provides the code: never load this file.

namespace {
    /** The identity of a request. Each has its own $_GET, $_POST, $_COOKIE, $_FILES, $_REQUEST and $_SERVER. */
    final class Scope
    {
        /** Starts with copies of the current superglobals. */
        public function __construct()
        {
        }

        /**
         * Calls the callback in this scope. Tasks and Fibers that it starts stay there.
         *
         * @template R
         * @param callable(mixed...): R $callback
         * @return R
         */
        public function run(callable $callback, mixed ...$args): mixed
        {
        }

        /**
         * A closure that calls the given one in this scope, whoever calls it.
         *
         * @template C of Closure
         * @param C $closure
         * @return C
         */
        public function bind(Closure $closure): Closure
        {
        }

        /** @phpstan-impure */
        public static function getCurrent(): Scope
        {
        }

        /** The scope of code that is in no other. */
        public static function getRootScope(): Scope
        {
        }
    }
}

namespace phasync\hooked {
    /**
     * Runs the closure as one web request, whose output, headers and body go through `$sapi`.
     *
     * @template R
     * @param \Closure(): R $code
     * @param object $sapi Has name(), send_headers(), and write() or output(); see docs/requests.md.
     * @param bool $isolated Whether exit(), tasks, shutdown functions, settings and the time limit are the request's.
     * @param int $buffer How many bytes of output gather before `$sapi` gets them, unless the page flushes or ends.
     * @return ($isolated is true ? R|null : R)
     */
    function sapi(\Closure $code, object $sapi, bool $isolated = false, int $buffer = 0): mixed
    {
    }

    /** Sets what php_sapi() and php_sapi_name() return in a scope. Null clears it. */
    function set_sapi_name(\Scope $scope, ?string $name): void
    {
    }

    /** PHP_SAPI, or the name of the current request or scope. */
    function php_sapi(): string
    {
    }

    /**
     * Parses the request's body as a form, on PHP 8.2 and 8.3 too.
     *
     * @param array<string, int|string>|null $options
     * @return array{array<mixed>, array<mixed>} What would be $_POST and $_FILES.
     */
    function request_parse_body(?array $options = null): array
    {
    }
}
