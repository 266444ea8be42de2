--TEST--
The client has its whole answer before the page's error handler is destroyed
--FILE--
<?php
require __DIR__ . '/../support/request.php';

foreach ([false, true] as $isolated) {
    $host = new Host();
    (new Scope())->run(fn () => phasync\hooked\sapi(function () use ($host) {
        set_error_handler(new class ($host) {
            public function __construct(private $host)
            {
            }

            public function __invoke()
            {
            }

            public function __destruct()
            {
                $GLOBALS['received'] = $this->host->out;
            }
        });
        ob_start();
        echo 'page';
    }, $host, $isolated));
    say($received);
}
?>
--EXPECT--
"page"
"page"
