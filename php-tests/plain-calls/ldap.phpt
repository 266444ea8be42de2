--TEST--
LDAP waits cooperatively, and each task sees its own error
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('ldap');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\Client::check('ldap', function ($kind, $client) {
    show('errors', together(
        fn () => [@ldap_read($client, 'cn=nobody,dc=test', 'sn=*'), Scope::sleep(0.03), ldap_error($client)],
        fn () => [$kind->repeat($client, 'found'), ldap_errno($client)],
    ));
    $other = $kind->connect();
    $search = fn (...$links) => fn () => array_map(
        ldap_count_entries(...),
        $links,
        ldap_search($links, 'dc=test', 'sn=found'),
    );
    show('parallel searches', together($search($client, $other), $search($other, $client)));
});
?>
--EXPECT--
result: native, cooperates
sharing: ["a","b","c"]
overlap: ["a","b"]
deadline: timed out
atomic: timed out
afterwards: ["RuntimeException","new"]
errors: [[false,null,"No such object"],["found",0]]
parallel searches: [[1,1],[1,1]]
killed: RuntimeException
