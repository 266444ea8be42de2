<?php

declare(strict_types=1);

namespace Amp;

class TimeoutException extends \Exception
{
    public function __construct(string $message = 'Operation timed out')
    {
        parent::__construct($message);
    }
}
