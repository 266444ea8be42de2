<?php

// Declarations for IDEs and static analysis. The extension provides the code: never load this file.

namespace Phaenon\Concurrent;

use Attribute;

/** While a task is in this class, method or function, no other task's PHP code runs. */
#[Attribute(Attribute::TARGET_CLASS | Attribute::TARGET_METHOD | Attribute::TARGET_FUNCTION)]
final class Atomic
{
}
