<?php

// phpcs:disable PSR1.Methods.CamelCapsMethodName -- sapi() prescribes the names

/** The methods that every $sapi object needs. It records what it is given. */
class BareHost
{
    public array $heads = [];

    public function name()
    {
        return 'test';
    }

    public function send_headers($status, $statusLine, $headers)
    {
        $this->heads[] = [$status, $statusLine, $headers];
    }
}

/** A host with write() and read(), which calls $wait before each. */
class Host extends BareHost
{
    public $out = '';

    public function __construct(public $info = [], public $in = '', public $wait = null)
    {
    }

    public function request_info()
    {
        return $this->info + ['content_length' => strlen($this->in)];
    }

    public function write($bytes)
    {
        $this->wait && ($this->wait)();
        $this->out .= $bytes;

        return true;
    }

    public function read($length)
    {
        $this->wait && ($this->wait)();
        $bytes = substr($this->in, 0, min($length, 1000));
        $this->in = substr($this->in, strlen($bytes));

        return $bytes;
    }
}

/** A host with output() and input(). */
class StreamHost extends BareHost
{
    public function __construct(public $out, public $in = null)
    {
    }

    public function output()
    {
        return $this->out;
    }

    public function input()
    {
        return $this->in;
    }
}
