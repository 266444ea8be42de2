<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

/** While a task is in this class, method or function, no other task's PHP code runs. */
#[\Attribute(\Attribute::TARGET_CLASS | \Attribute::TARGET_METHOD | \Attribute::TARGET_FUNCTION)]
final class Atomic
{
}
