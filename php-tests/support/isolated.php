<?php

// phpcs:disable PSR1.Methods.CamelCapsMethodName -- sapi() prescribes the names

require_once __DIR__ . '/request.php';

/** A host that also keeps how its request has ended. */
class FinishingHost extends Host
{
    public $finished = 0;
    public $result = 'unset';

    public function finish_request()
    {
        $this->finished++;
    }

    public function __toString()
    {
        $result = $this->result instanceof Throwable
            ? $this->result::class . ': ' . $this->result->getMessage()
            : json_encode($this->result);
        $out = preg_replace('~\s+~', ' ', $this->out);

        return ($this->heads[0][0] ?? 'no head') . " [$out] " . ($this->finished === 1 ? '' : 'cut ') . "$result\n";
    }
}

/** Runs $page as an isolated request with these superglobals, and returns its host. */
function isolate(Closure $page, object $host = new FinishingHost(), array $superglobals = [])
{
    (new Scope())->run(function () use ($page, $host, $superglobals) {
        foreach ($superglobals as $name => $variables) {
            $GLOBALS[$name] = $variables;
        }
        try {
            $host->result = phasync\hooked\sapi($page, $host, isolated: true);
        } catch (Throwable $thrown) {
            $host->result = $thrown;
        }
    });

    return $host;
}

/** Runs the pages as isolated requests, all at once, and prints how each has ended. */
function isolate_together(Closure ...$pages)
{
    echo implode(Phaenon\Concurrent\Scope::map($pages, fn ($page) => (string) isolate($page)));
}
