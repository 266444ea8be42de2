<?php

use Phaenon\Internal\Requests;
use Phaenon\Internal\ScopeState;

final class Scope
{
    private static ?Scope $root = null;

    /** @var ScopeState With opcache, PHP would look that name up for each object. */
    private object $state;

    public function __construct()
    {
        $this->state ??= Requests::newState();
    }

    public function run(callable $callback, mixed ...$args): mixed
    {
        return Requests::run($this, $this->state, $callback(...), $args);
    }

    public function bind(Closure $closure): Closure
    {
        foreach ((new ReflectionFunction($closure))->getParameters() as $parameter) {
            if ($parameter->isPassedByReference()) {
                return fn (mixed &...$args): mixed => Requests::run($this, $this->state, $closure, $args);
            }
        }

        return fn (mixed ...$args): mixed => Requests::run($this, $this->state, $closure, $args);
    }

    public static function getCurrent(): Scope
    {
        return Requests::currentScope() ?? self::getRootScope();
    }

    public static function getRootScope(): Scope
    {
        if (self::$root === null) {
            self::$root = (new ReflectionClass(self::class))->newInstanceWithoutConstructor();
            self::$root->state = Requests::rootState();
        }

        return self::$root;
    }

    public function __clone(): void
    {
        throw new Error('Trying to clone an uncloneable object of class Scope');
    }

    /** @return array<never> */
    public function __serialize(): array
    {
        throw new Exception("Serialization of 'Scope' is not allowed");
    }

    /** @param array<mixed> $data */
    public function __unserialize(array $data): void
    {
        throw new Exception("Unserialization of 'Scope' is not allowed");
    }

    /** @return array<never> */
    public function __debugInfo(): array
    {
        return [];
    }
}
