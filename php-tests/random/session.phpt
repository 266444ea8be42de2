--TEST--
Random programs: session
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('session');
?>
--INI--
redis.session.locking_enabled=1
redis.session.lock_retries=-1
redis.session.lock_wait_time=2000
memcached.sess_lock_wait_min=2
memcached.sess_lock_wait_max=5
memcached.sess_lock_retries=2000
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('session');
?>
--EXPECT--
no fault
