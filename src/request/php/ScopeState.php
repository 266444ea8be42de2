<?php

namespace Phaenon\Internal;

// phpcs:disable PSR2.Classes.PropertyDeclaration.Underscore -- They are named after the superglobals.

/** What the extension keeps for one \Scope, in an object so that the cycle collector sees it. */
final class ScopeState
{
    /** @var \WeakMap<object, self>|null */
    private static ?\WeakMap $foreign = null;

    // Untyped, since a superglobal may be a reference, which would have to know of a typed property.
    public $_GET;
    public $_POST;
    public $_COOKIE;
    public $_FILES;
    public $_REQUEST;
    public $_SERVER;

    public ?string $sapiName = null;
    /** The request that sapi() is running in this scope. */
    public int $runs = 0;
    /** The request in which this scope was made. */
    public int $belongsTo = 0;

    /** The state of an object of a \Scope class that is not the extension's. */
    public static function ofForeign(object $scope): self
    {
        self::$foreign ??= new \WeakMap();

        return self::$foreign[$scope] ??= new self();
    }
}
