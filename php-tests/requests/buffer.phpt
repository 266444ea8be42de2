--TEST--
sapi(buffer:) gathers output into fewer writes, and changes nothing that a page sees
--INI--
display_errors=0
log_errors=0
--FILE--
<?php
// phpcs:disable PSR1.Methods.CamelCapsMethodName -- sapi() prescribes the names

require __DIR__ . '/../support/isolated.php';

use Phaenon\Concurrent\Scope;

use function phasync\hooked\sapi;

class Listing extends FinishingHost
{
    public $calls = [];

    public function write($bytes)
    {
        $this->calls[] = $bytes;

        return parent::write($bytes) && !str_contains($bytes, 'gone');
    }

    public function flush()
    {
        $this->calls[] = 'flush';
    }
}

function host($page, $buffer, $isolated = true)
{
    $host = new Listing(wait: pause(...));
    try {
        $host->result = (new \Scope())->run(fn () => sapi($page, $host, $isolated, $buffer));
    } catch (Exception $thrown) {
        $host->result = $thrown;
    }

    return $host;
}

$page = fn () => [print('ab'), printf('c'), print('d'), print('e'), flush(), print('fghijk'), print('l')];
say(host($page, 0)->calls);
say(host($page, 4)->calls);
say(host($page, 4, isolated: false)->calls);
say(host($page, 1 << 20)->calls);

foreach (
    [
        fn () => [print('a'), headers_sent(), ob_get_level(), header('Location: /'), http_response_code()],
        fn () => [print('a'), Scope::spawn(fn () => [pause(), print('c'), exit]), print('b'), sleep(60)],
        fn () => [print('a'), throw new Exception('failed')],
        fn () => [ob_start(), print('a'), ob_flush(), print('b'), register_shutdown_function(fn () => print('c'))],
    ] as $page
) {
    echo $gathered = (string) host($page, 100), $gathered === (string) host($page, 0) ? '' : "differs\n";
}

// A client that has gone stops the page at the write that finds it out.
echo host(fn () => [print('gone'), print('1'), print('2'), print('3'), 'ran on'], 6);

// What the server's cancellation cuts off does not pass for a whole response.
foreach ([null, 0.0] as $grace) {
    $host = new FinishingHost(wait: fn () => Scope::sleep(60));
    $request = fn () => sapi(fn () => [print('a'), sleep(60)], $host, isolated: true, buffer: 100);
    try {
        Scope::run($request, timeout: 0.01, grace: $grace);
    } catch (Amp\CancelledException) {
        say('cancelled', $host->out, $host->finished);
    }
}

attempt(fn () => sapi(fn () => 'skips isolated', new Host(), buffer: '4'));
foreach ([-1, (1 << 20) + 1, 'much'] as $buffer) {
    attempt(fn () => sapi(fn () => null, new Host(), buffer: $buffer));
}
?>
--EXPECT--
["ab","c","d","e","flush","fghijk","l"]
["abcd","e","flush","fghijk","l"]
["abcd","e","flush","fghijk","l"]
["abcde","flush","fghijkl"]
200 [a] [1,true,0,null,200]
200 [abc] null
200 [a] Exception: failed
200 [abc] [true,1,true,1,null]
200 [gone12] cut null
"cancelled" "" 0
"cancelled" "" 0
"skips isolated"
ValueError: phasync\hooked\sapi(): Argument #4 ($buffer) must be between 0 and 1048576
ValueError: phasync\hooked\sapi(): Argument #4 ($buffer) must be between 0 and 1048576
TypeError: phasync\hooked\sapi(): Argument #4 ($buffer) must be of type int, string given
