<?php

declare(strict_types=1);

namespace Amp;

use Phaenon\Internal\Token;

final class CompositeCancellation extends Token
{
    /** @var array<Cancellation> */
    private readonly array $parts;

    /** @var array<string> */
    private array $subscriptions = [];

    public function __construct(Cancellation ...$cancellations)
    {
        parent::__construct();
        $this->parts = $cancellations;
    }

    protected function catchUp(): void
    {
        try {
            foreach ($this->parts as $part) {
                $part->throwIfRequested();
            }
        } catch (CancelledException $exception) {
            $this->cancel($exception);
        }
    }

    protected function startListening(): void
    {
        foreach ($this->parts as $key => $part) {
            $this->subscriptions[$key] = $part->subscribe($this->listener());
        }
    }

    protected function stopListening(): void
    {
        foreach ($this->subscriptions as $key => $id) {
            $this->parts[$key]->unsubscribe($id);
        }
        $this->subscriptions = [];
    }
}
