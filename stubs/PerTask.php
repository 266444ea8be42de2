<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

/** Each task has its own value of this property. It starts with its spawner's, and nobody else sees its changes. */
#[\Attribute(\Attribute::TARGET_PROPERTY)]
final class PerTask
{
}
