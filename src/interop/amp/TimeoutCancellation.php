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
        if (\func_num_args() === 1) {
            $call = \debug_backtrace(\DEBUG_BACKTRACE_IGNORE_ARGS, 1)[0];
            $site = isset($call['file']) ? "{$call['file']}:{$call['line']}" : '[internal]';
            $message .= ": the deadline of {$timeout} s that was set at {$site} has passed";
        }
        $deadline = \hrtime(true) + $timeout * 1e9;
        parent::__construct($deadline < \PHP_INT_MAX ? (int) $deadline : null, $message);
    }
}
