--TEST--
Tasks that write into one phar archive leave it whole
--INI--
phar.readonly=0
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['phar', 'pcntl']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::http();
$ways = [
    'copy' => fn ($from, $to) => copy($from, $to),
    'file_put_contents' => fn ($from, $to) => file_put_contents($to, fopen($from, 'r')),
    'fwrite' => function ($from, $to) {
        fwrite($entry = fopen($to, 'w'), basename($from)[0]);
        fwrite($entry, substr(file_get_contents($from), 1));
    },
];
foreach ($ways as $name => $write) {
    $archive = "$server->directory/$name.phar";
    Scope::map(['one', 'two', 'three'], fn ($text) => $write($server->url("/slow/$text"), "phar://$archive/$text"));
    copy($archive, $copy = "$server->directory/$name-again.phar");
    show($name, array_map(fn ($text) => file_get_contents("phar://$copy/$text"), ['one', 'two', 'three']));
}
show('overlap afterwards', Scope::map(['a', 'b'], function ($text) use ($server, $archive) {
    fclose(fopen("phar://$archive/$text", 'w'));
    $reading = fopen("phar://$archive/one", 'r');
    return file_get_contents($server->url("/meet/phar/2/$text"));
}));
?>
--EXPECT--
copy: ["one","two","three"]
file_put_contents: ["one","two","three"]
fwrite: ["one","two","three"]
overlap afterwards: ["a","b"]
