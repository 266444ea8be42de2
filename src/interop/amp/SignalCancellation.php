<?php

declare(strict_types=1);

namespace Amp;

use Phaenon\Internal\Runtime;
use Phaenon\Internal\Token;

/** Catches the signals until one has been noticed, or this is destroyed. A later one acts as it did before. */
final class SignalCancellation extends Token
{
    private int $catch = 0;

    /** @param int|array<int> $signals */
    public function __construct(int|array $signals, private readonly string $message = 'Operation cancelled by signal')
    {
        parent::__construct();
        $signals = \array_values((array) $signals);
        foreach ($signals as $signal) {
            if (!\is_int($signal) || !Runtime::canCatch($signal)) {
                // @mago-expect analysis:no-value (the annotation is not enforced)
                $given = \is_int($signal) ? $signal : \get_debug_type($signal);
                throw new \ValueError(
                    __METHOD__ . "(): Argument #1 (\$signals) must be signals that can be caught, {$given} given",
                );
            }
        }
        $this->catch = Runtime::catchSignals($signals);
    }

    public function __destruct()
    {
        Runtime::releaseSignals($this->catch);
    }

    private function __clone(): void
    {
    }

    protected function catchUp(): void
    {
        if (Runtime::hasCaught($this->catch)) {
            $this->cancel(new CancelledException(new SignalException($this->message)));
        }
    }

    protected function startListening(): void
    {
        Runtime::onSignal($this->catch, $this->listener());
    }

    protected function stopListening(): void
    {
        Runtime::onSignal($this->catch);
    }
}
