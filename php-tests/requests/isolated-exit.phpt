--TEST--
exit() ends only an isolated request, from any of its tasks and callbacks
--FILE--
<?php
require __DIR__ . '/../support/isolated.php';

use Phaenon\Concurrent\Scope;

$forever = function () {
    try {
        Scope::sleep(60);
    } finally {
        echo 'finally';
    }
};
$pages = [
    'redirect' => fn () => [header('Location: /'), exit],
    'buffered' => fn () => [ob_start(fn ($text) => strtoupper($text)), die('bye')],
    'task' => fn () => [Scope::spawn($forever), Scope::spawn(fn () => [pause(), die('task')]), $forever()],
    'late task' => fn () => [Scope::spawn(fn () => [pause(), ob_start(), print('late'), exit(3)]), 'result'],
    'deep task' => fn () => together($forever, fn () => together($forever, fn () => die('deep'))),
    'unstarted' => fn () => [Scope::spawn(fn () => print('started')), exit(4)],
    'shield' => fn () => together(fn () => Scope::shield($forever), fn () => die('past a shield')),
    'fiber' => fn () => (new Fiber(fn () => die('fiber')))->start(),
    'atomic' => fn () => Scope::atomic(fn () => together(fn () => [pause(), die('atomic')])),
    'error handler' => fn () => [set_error_handler(fn () => die('handler')), $undefined],
    'header callback' => fn () => header_register_callback(fn () => [http_response_code(201), exit(5)]),
    'destructor' => fn () => register_shutdown_function(fn () => print('last '), new OnDestruct(fn () => die('gone'))),
    'remains' => fn () => !set_error_handler([new OnDestruct(fn () => exit(6)), '__destruct']),
    'nested' => fn () => print(isolate(fn () => die('inner'))),
    'no exit' => fn () => [pause(), pause(), pause(), 'result'][3],
];
foreach ($pages as $name => $page) {
    echo "$name: ", isolate($page);
}
$alone = implode(array_map(isolate(...), $pages));
ob_start();
isolate_together(...$pages);
say(ob_get_clean() === $alone);

// Another task's write is not cut off.
$slow = new FinishingHost(wait: fn () => Scope::sleep(0.002));
$shutdown = fn () => register_shutdown_function(fn () => print(' shutdown'));
echo isolate(fn () => [$shutdown(), Scope::spawn(fn () => exit), print('whole'), $forever()], clone $slow);
echo isolate(fn () => [$shutdown(), Scope::spawn(fn () => [print('whole'), $forever()]), pause(), exit], clone $slow);

attempt(fn () => phasync\hooked\sapi(fn () => 1, new Host(), []));
echo new ReflectionParameter('phasync\hooked\sapi', 'isolated'), "\n";
?>
--EXPECT--
redirect: 302 [] null
buffered: 200 [BYE] null
task: 200 [task] null
late task: 200 [late] null
deep task: 200 [deep] null
unstarted: 200 [] null
shield: 200 [past a shield] null
fiber: 200 [fiber] null
atomic: 200 [atomic] null
error handler: 200 [handler] null
header callback: 201 [] null
destructor: 200 [last gone] null
remains: 200 [] true
nested: 200 [200 [inner] null ] 1
no exit: 200 [] "result"
true
200 [whole shutdown] null
200 [whole shutdown] null
TypeError: phasync\hooked\sapi(): Argument #3 ($isolated) must be of type bool, array given
Parameter #2 [ <optional> bool $isolated = false ]
