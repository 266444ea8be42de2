--TEST--
The SAPI name follows the current \Scope
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use function phasync\hooked\set_sapi_name;

$names = fn () => implode(' ', [phasync\hooked\php_sapi(), phasync\hooked\php_sapi_name(), php_sapi_name()]);
set_sapi_name($scope = new Scope(), 'swerve');
say($names(), $scope->run($names), $scope->run(together(...), $names), (new Scope())->run($names));
say($scope->run(fn () => [phasync\hooked\sapi($names, new Host()), $names()]));
say(serve(fn () => [set_sapi_name(Scope::getCurrent(), 'renamed'), print($names())])->out);
set_sapi_name($scope, null);
say($scope->run($names));
attempt(fn () => set_sapi_name(new stdClass(), 'x'));
?>
--EXPECTF--
"cli cli cli" "swerve swerve swerve" ["swerve swerve swerve"] "cli cli cli"
["test test test","swerve swerve swerve"]
"renamed renamed renamed"
"cli cli cli"
TypeError: phasync\hooked\set_sapi_name(): Argument #1 ($scope) must be of type Scope, stdClass given
