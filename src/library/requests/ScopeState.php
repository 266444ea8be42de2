<?php

namespace Phaenon\Internal;

/**
 * What the extension keeps for one \Scope, in an object so that the cycle collector sees it.
 * The extension finds these properties by their position.
 */
final class ScopeState
{
    /** @var \WeakMap<object, self>|null */
    private static ?\WeakMap $foreign = null;

    // Untyped, since a superglobal may be a reference, which would have to know of a typed property.
    public $get;
    public $post;
    public $cookie;
    public $files;
    public $request;
    public $server;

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
