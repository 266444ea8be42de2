<?php

declare(strict_types=1);

namespace Amp;

use Phaenon\Internal\Token;

final class TimeoutCancellation extends Token
{
    public function __construct(float $timeout, string $message = 'Operation timed out')
    {
        if (!($timeout >= 0)) {
            throw new \ValueError(
                __METHOD__ . '(): Argument #1 ($timeout) must be a number greater than or equal to 0',
            );
        }
        $deadline = \hrtime(true) + $timeout * 1e9;
        parent::__construct($deadline < \PHP_INT_MAX ? (int) $deadline : null, $message);
    }
}
