--TEST--
sapi() keeps its contract with the host
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use function phasync\hooked\sapi;

echo "-- result, headers once, buffers flushed on a throw\n";
say(sapi(fn () => 42, $host = new Host()), $host->heads, $host->out);
$host = new Host();
attempt(fn () => serve(function () {
    header('HTTP/1.1 418 Teapot');
    ob_start(fn ($text) => strtoupper($text), 0, 0);
    echo 'kept';
    throw new Exception('thrown');
}, $host));
say($host->heads, $host->out);

$host = serve(fn () => [header_register_callback(fn () => print('callback,')), print('page')]);
say(count($host->heads), $host->out);

echo "-- bad hosts\n";
foreach (
    [
        new stdClass(),
        new BareHost(),
        new StreamHost('no stream'),
        new StreamHost(STDOUT, 5),
        new Host(['method' => []]),
        new Host(['content_length' => 'many']),
        new class {
            public function name()
            {
            }
        },
    ] as $host
) {
    attempt(fn () => sapi(fn () => print('ran'), $host));
}
attempt(fn () => sapi('strlen', new Host()));
attempt(fn () => serve(fn () => sapi(fn () => 1, new Host())));

echo "-- 303 needs HTTP/1.1 and a method other than GET\n";
foreach ([['POST', '1.1'], ['POST', '2'], ['POST', '1.0'], ['POST', null], ['GET', '1.1']] as [$method, $protocol]) {
    echo serve(fn () => header('Location: /'), new Host(compact('method', 'protocol')))->heads[0][0], ' ';
}

echo "\n-- the host's methods run outside the request\n";
$host = new class extends Host {
    public bool $gone = false;

    public function flush()
    {
        say('flush', $this->out, ob_get_level(), php_sapi_name());
    }

    public function connection_aborted()
    {
        return $this->gone;
    }
};
serve(function () use ($host) {
    echo connection_aborted();
    var_dump($host->out);
    ob_start();
    flush();
    $host->gone = true;
    fprintf(STDOUT, "%d %d\n", connection_aborted(), connection_status());
}, $host);
say(connection_aborted());

echo "-- a write that fails or throws\n";
$host = new class extends Host {
    public function write($bytes)
    {
        return $bytes === 'throw' ? throw new Exception('broke') : parent::write($bytes) && $bytes !== 'b';
    }
};
say(sapi(fn () => [print('a'), connection_aborted(), print('b'), connection_aborted(), print('c')], $host));
attempt(fn () => sapi(fn () => [print('throw'), print('d')], $host));
say($host->out);

echo "-- who belongs to the request\n";
$host = serve(function () use (&$late, &$bound) {
    Scope::getRootScope()->run(fn () => print("worker's\n"));
    (new Scope())->run(fn () => print('inner scope,'));
    echo 'inner request ', serve(fn () => print('own'))->out;
    ($late = new Fiber(fn () => [Fiber::suspend(), print('late'), connection_aborted()]))->start();
});
$late->resume();
say($host->out, $late->getReturn()[2]);

$scope = new Scope();
$host = new Host();
together(
    fn () => $scope->run(sapi(...), fn () => [ob_start(), pause(), print('page,')], $host),
    $scope->bind(fn () => print('bound,')),
    fn () => attempt(fn () => $scope->run(sapi(...), fn () => 1, new Host())),
);
say($host->out);
?>
--EXPECTF--
-- result, headers once, buffers flushed on a throw
42 [[200,null,["Content-type: text/html; charset=UTF-8"]]] ""
Exception: thrown
[[418,"HTTP/1.1 418 Teapot",["Content-type: text/html; charset=UTF-8"]]] "KEPT"
1 "callback,page"
-- bad hosts
Error: phasync\hooked\sapi(): Argument #2 ($sapi) must have a public method name()
Error: phasync\hooked\sapi(): Argument #2 ($sapi) must have a public method output() or write()
TypeError: $sapi->output() must return a stream, string returned
TypeError: $sapi->input() must return a stream or null, int returned
TypeError: $sapi->request_info() must give a string as "method", array given
TypeError: $sapi->request_info() must give a number as "content_length", string given
Error: phasync\hooked\sapi(): Argument #2 ($sapi) must have a public method send_headers()
TypeError: phasync\hooked\sapi(): Argument #1 ($code) must be of type Closure, string given
Error: phasync\hooked\sapi(): A request is already running in this Scope
-- 303 needs HTTP/1.1 and a method other than GET
303 303 302 302 302 
-- the host's methods run outside the request
"flush" "0string(1) \"0\"\n" 0 "cli"
1 1
0
-- a write that fails or throws
[1,0,1,1,1]
Exception: broke
"ab"
-- who belongs to the request
worker's
"inner scope,inner request own" 1
Error: phasync\hooked\sapi(): A request is already running in this Scope
"bound,page,"
