--TEST--
SoapClient waits cooperatively, and no other task sees its globals
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('soap');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\Client::check('soap', function ($kind, $client) {
    $wsdl = fn ($options = []) => new SoapClient($kind->server->url('/wsdl'), $options + ['cache_wsdl' => 0]);
    show('a WSDL', likeNative(fn () => $wsdl()->repeat('text')));
    show('a fault', likeNative(fn () => $client->refuse('no')));
    show('versions', together(
        fn () => $wsdl(['soap_version' => SOAP_1_2])->repeat('new'),
        fn () => thrown(fn () => $client->refuse('no')),
        fn () => $wsdl()->repeat('old'),
    ));
    show('afterwards, errors become faults', use_soap_error_handler(false));
    show('the last response', together(
        fn () => [$client->repeat('mine'), Scope::sleep(0.05), str_contains($client->__getLastResponse(), 'mine')],
        fn () => $client->repeat('theirs'),
    ));
    $own = new class (null, ['location' => $kind->server->url('/'), 'uri' => 'urn:test']) extends SoapClient {
        public function __doRequest(...$arguments): ?string
        {
            usleep(1000);
            return parent::__doRequest(...$arguments);
        }
    };
    show('a subclass', Scope::map(['a', 'b'], fn ($text) => $own->__soapCall('repeat', [$text])));
    $kind->server->hold();
    show('a WSDL under a deadline', underDeadline($wsdl));
    $kind->server->hold(false);
    show('whether errors become faults', Scope::run(function () use ($kind, $client) {
        [$task] = $kind->holding(fn () => $client->repeat('text'));
        $seen = use_soap_error_handler(false);
        $kind->server->hold(false);
        return [$seen, $task->await(), use_soap_error_handler(false)];
    }));
});
?>
--EXPECT--
result: native, cooperates
sharing: ["a","b","c"]
overlap: ["a","b"]
deadline: timed out
atomic: timed out
afterwards: ["fresh","new"]
a WSDL: native, cooperates
a fault: native, cooperates
versions: ["new","SoapFault","old"]
afterwards, errors become faults: false
the last response: [["mine",null,true],"theirs"]
a subclass: ["a","b"]
a WSDL under a deadline: timed out
whether errors become faults: [false,"text",false]
killed: SoapFault
