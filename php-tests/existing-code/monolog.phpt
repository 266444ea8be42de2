--TEST--
Monolog drops and repeats no record when a handler waits
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(libraries: ['Monolog/autoload.php']);
?>
--FILE--
<?php
use Monolog\Handler\AbstractProcessingHandler;
use Monolog\Handler\BufferHandler;
use Monolog\Logger;

require __DIR__ . '/../support/libraries.php';
load('Monolog');

class RemoteHandler extends AbstractProcessingHandler
{
    public array $messages = [];

    protected function write($record): void
    {
        $this->messages[] = after(3, $record['message']);
    }

    public function sorted(): string
    {
        sort($this->messages);
        return implode(' ', $this->messages);
    }
}

$logger = new Logger('shop', [$handler = new RemoteHandler()]);
fan(range('a', 'f'), $logger->info(...));
show('one logger', $handler->sorted());

$buffer = new BufferHandler($handler = new RemoteHandler(), 2, flushOnOverflow: true);
fan(range('a', 'f'), fn ($message) => (new Logger('own', [$buffer]))->info($message));
$buffer->flush();
show('one buffer', $handler->sorted());
?>
--EXPECT--
one logger: a b c d e f
one buffer: a b c d e f
