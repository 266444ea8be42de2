<?php

declare(strict_types=1);

namespace Amp;

class SignalException extends \Exception
{
    public function __construct(string $message = 'Operation cancelled by signal')
    {
        parent::__construct($message);
    }
}
