--TEST--
Sessions are kept in Redis from a task
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis', 'session'], ['redis-server']);
?>
--FILE--
<?php
require __DIR__ . '/../support/plain.php';

ob_start();
$server = Server::redis();
ini_set('default_socket_timeout', 600);
ini_set('session.save_handler', 'redis');
ini_set('session.save_path', $server->url('', 'tcp'));
$visit = fn () => [session_start(), $_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1, session_write_close()];
$visits = [...together($visit), $visit(), ...together($visit)];
show('visits', $visits);
?>
--EXPECT--
visits: [[true,1,true],[true,2,true],[true,3,true]]
