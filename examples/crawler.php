<?php

// Usage: php -d extension=phaenon crawler.php URL...
// Prints the size of each page that absolute links lead to, on the hosts of the given URLs.

declare(strict_types=1);

use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;
use Phaenon\Concurrent\Semaphore;

final class Crawler
{
    private const AT_ONCE = 16;
    private const PER_HOST = 2;

    /** @var Channel<string> Unbounded: its readers also fill it, and must never wait for themselves. */
    private readonly Channel $frontier;

    /** @var array<string, Semaphore> */
    private array $hosts = [];

    /** @var array<string, true> */
    private array $seen = [];

    private int $unfinished = 0;

    /**
     * @param list<string> $urls
     * @param Channel<string> $report when it is full, the crawl waits
     */
    public function __construct(array $urls, private readonly Channel $report)
    {
        $this->frontier = new Channel(PHP_INT_MAX);
        foreach ($urls as $url) {
            $this->hosts[self::host($url)] = new Semaphore(self::PER_HOST);
            $this->add($url);
        }
    }

    public function run(): void
    {
        $this->unfinished > 0 && Scope::each($this->frontier, $this->visit(...), limit: self::AT_ONCE);
        $this->report->close();
    }

    private static function host(string $url): string
    {
        return parse_url($url, PHP_URL_HOST) . ':' . parse_url($url, PHP_URL_PORT);
    }

    private function add(string $url): void
    {
        if (isset($this->hosts[self::host($url)]) && !isset($this->seen[$url])) {
            $this->seen[$url] = true;
            $this->unfinished++;
            $this->frontier->trySend($url);
        }
    }

    private function visit(string $url): void
    {
        $context = stream_context_create(['http' => ['timeout' => 10, 'follow_location' => 0]]);
        $fetch = static fn (): mixed => @file_get_contents($url, context: $context);
        $page = $this->hosts[self::host($url)]->use($fetch);
        preg_match_all('/href="(https?:[^"#]+)/', (string) $page, $links);
        array_map($this->add(...), $links[1]);
        $this->report->send($page === false ? "failed $url" : strlen($page) . " $url");
        --$this->unfinished === 0 && $this->frontier->close();
    }
}

Scope::run(function () use ($argv): void {
    $report = new Channel(8);
    Scope::spawn((new Crawler(array_slice($argv, 1), $report))->run(...));
    foreach ($report as $line) {
        fwrite(STDOUT, "$line\n");
    }
});
