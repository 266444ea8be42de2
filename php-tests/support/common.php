<?php

/** What tests of every kind use. The other support files load it. */

use Phaenon\Concurrent\Scope;

/** Calls a closure when it is destroyed. */
final class OnDestruct
{
    public function __construct(private Closure $code)
    {
    }

    public function __destruct()
    {
        ($this->code)();
    }
}

/** Runs each closure as a task, in order, and returns their results. */
function together(Closure ...$tasks): array
{
    return Scope::map($tasks, fn ($task) => $task());
}

/** @return array{resource, resource} */
function socket_pair(): array
{
    return stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
}

function under_valgrind(): bool
{
    return getenv('USE_ZEND_ALLOC') === '0';
}

/** The shell's words for this PHP, with the extensions and settings of the test run. */
function php_words(string ...$arguments): string
{
    $php = escapeshellarg(getenv('TEST_PHP_EXECUTABLE')) . ' ' . getenv('TEST_PHP_EXTRA_ARGS');
    return "$php " . implode(' ', array_map('escapeshellarg', $arguments));
}

/** A directory that is removed, with its files, when the process that made it ends. */
function scratch_directory(): string
{
    mkdir($directory = sys_get_temp_dir() . '/phaenon-' . bin2hex(random_bytes(6)));
    $owner = getmypid();
    register_shutdown_function(function () use ($directory, $owner): void {
        if (getmypid() === $owner) {
            array_map('unlink', glob("$directory/*"));
            rmdir($directory);
        }
    });
    return $directory;
}

/** @return array{string, string} a certificate for localhost and its key. OpenSSL's settings go to the given path. */
function self_signed(string $config): array
{
    file_put_contents($config, "[req]\ndistinguished_name = name\n[name]\n");
    $options = ['config' => $config, 'digest_alg' => 'sha256', 'private_key_bits' => 2048];
    $key = openssl_pkey_new($options + ['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
    $request = openssl_csr_new(['commonName' => 'localhost'], $key, $options);
    openssl_x509_export(openssl_csr_sign($request, null, $key, 1, $options), $public);
    openssl_pkey_export($key, $private, null, $options);
    return [$public, $private];
}
