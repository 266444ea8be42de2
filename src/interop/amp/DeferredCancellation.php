<?php

declare(strict_types=1);

namespace Amp;

use Phaenon\Internal\Token;

final class DeferredCancellation
{
    private readonly Token $token;

    public function __construct()
    {
        $this->token = new Token();
    }

    /** As in amp: nobody is left who could cancel later, so nobody should go on waiting for it. */
    public function __destruct()
    {
        $this->cancel();
    }

    public function getCancellation(): Cancellation
    {
        return $this->token;
    }

    public function isCancelled(): bool
    {
        return $this->token->isRequested();
    }

    public function cancel(?\Throwable $previous = null): void
    {
        $this->token->cancel(new CancelledException($previous));
    }
}
