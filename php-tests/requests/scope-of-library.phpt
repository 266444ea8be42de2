--TEST--
A library's \Scope is the key for names and requests
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use function phasync\hooked\{php_sapi, sapi, set_sapi_name};

final class Scope
{
    private static array $current = [];

    public static function getCurrent()
    {
        return self::$current[self::key()] ??= new self();
    }

    public static function getRootScope()
    {
        return self::$current[0] ??= new self();
    }

    public function run(callable $callback)
    {
        [$previous, self::$current[self::key()]] = [self::getCurrent(), $this];
        try {
            return $callback();
        } finally {
            self::$current[self::key()] = $previous;
        }
    }

    private static function key()
    {
        return Fiber::getCurrent() ? spl_object_id(Fiber::getCurrent()) : 0;
    }
}

set_sapi_name($scope = new Scope(), 'named');
say(php_sapi(), $scope->run(php_sapi(...)), $scope->run(php_sapi_name(...)));

$page = fn ($id) => fn () => serve(function () use ($id) {
    pause();
    echo $id, $_COOKIE['id'], php_sapi();
}, cookies: ['id' => $id])->out;
say(together($page(1), $page(2)));

attempt(fn () => serve(fn () => sapi(fn () => 1, new Host())));
?>
--EXPECT--
"cli" "named" "named"
["11test","22test"]
Error: phasync\hooked\sapi(): A request is already running in this Scope
