--TEST--
The exit of a signal handler ends the script, wherever in a driver's call or a wait the signal arrives
--EXTENSIONS--
pcntl
pdo_sqlite
posix
--FILE--
<?php
use Phaenon\Concurrent\Scope;

$statuses = [];
for ($run = 0; $run < 40; $run++) {
    [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    if (($child = pcntl_fork()) === 0) {
        pcntl_async_signals(true);
        pcntl_signal(SIGTERM, function () use (&$wasTold) {
            $wasTold = true;
            exit(0);
        });
        $db = new PDO('sqlite::memory:');
        Scope::map(range(1, 20), function (int $task) use ($db, $theirs, &$wasTold) {
            $task === 20 && fwrite($theirs, 'x');
            while (!$wasTold) {
                $db->exec('SELECT 1');
                usleep(1);
            }
            exit(3);
        });
    }
    fread($ours, 1);
    usleep(1000 + 37 * $run);
    posix_kill($child, SIGTERM);
    pcntl_waitpid($child, $status);
    $statuses[$status] = true;
}
var_dump(array_keys($statuses) === [0]);
?>
--EXPECT--
bool(true)
