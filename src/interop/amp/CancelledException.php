<?php

declare(strict_types=1);

namespace Amp;

class CancelledException extends \Exception
{
    public function __construct(?\Throwable $previous = null)
    {
        parent::__construct('The operation was cancelled', previous: $previous);
    }
}
