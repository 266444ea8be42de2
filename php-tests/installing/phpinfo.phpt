--TEST--
phpinfo() has a section with the version and the settings
--FILE--
<?php
preg_match('/^version = "(.+)"$/m', file_get_contents(__DIR__ . '/../../Cargo.toml'), $crate);
var_dump(phpversion('phaenon') === $crate[1]);

ob_start();
phpinfo(INFO_MODULES);
preg_match('/^phaenon\n\n(.*?)\n\n[\w ]+\n\n/ms', ob_get_clean() . "\n\nend\n\n", $section);
var_dump(str_contains($section[1], "=> $crate[1]\n"), str_contains($section[1], 'phaenon.plain_calls => '));
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
