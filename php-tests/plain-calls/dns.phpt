--TEST--
The DNS functions overlap, with native results
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'posix'], ['unshare', 'ip']);
exec('unshare -rnm mount --bind /dev/null /etc/resolv.conf 2>&1', $output, $status);
$status === 0 || die('skip needs user namespaces, to run a name server that nothing else sees');
?>
--FILE--
<?php
require_once __DIR__ . '/../support/common.php';

// With no configuration, the resolver asks 127.0.0.1.
$isolate = 'ip link set lo up && mount --bind /dev/null /etc/resolv.conf '
    . '&& mount --bind /dev/null /etc/nsswitch.conf && exec "$@"';
passthru("unshare -rnm sh -c '$isolate' - " . php_words(__DIR__ . '/../support/resolver.php'));
?>
--EXPECT--
gethostbyname: ["native","native"]
gethostbynamel: ["native","native"]
gethostbyaddr: ["native","native"]
dns_get_record: ["native","native"]
checkdnsrr: ["native","native"]
getmxrr: ["native","native"]
gethostbyname: ["127.0.0.2","127.0.0.3"]
gethostbynamel: [["127.0.0.2"],["127.0.0.3"]]
gethostbyaddr: ["host.test","host.test"]
dns_get_record: [["127.0.0.2"],["127.0.0.3"]]
checkdnsrr: [true,true]
getmxrr: [["mail.test"],["mail.test"]]
deadline: ["timed out"]
