--TEST--
The bundle gives each task an entity manager behind the injected one, with DoctrineBundle
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
getenv('DOCTRINE_BUNDLE') or die('skip needs DoctrineBundle: set DOCTRINE_BUNDLE to a checkout');
Site::needs('Symfony/Bundle/FrameworkBundle');
needsOwnership();
?>
--FILE--
<?php
require __DIR__ . '/../support/symfony-managers.php';
checkManagers();
?>
--EXPECT--
without the bundle: [true,true,"ann bob",3,["pen"]]
with it: [true,true,"ann bob",3,["pen"]]
the filters of a manager that a task builds: ["ann bob","ann bob","ann bob"]
repositories overlap: [true,true,true]
queries: [2,1,0]
flushes: [true,false,true]
committed: [["item 0","item 2"],true,true]
filters as at the spawn: ["bob cy","ann cy","ann bob cy","ann bob"]
a task's filters: ["bob cy","ann cy","ann bob"]
the spawner's lazy relations: ["bob",2,true]
of an entity that a task returns: 2
flushing unchanged entities: [null]
persisting the spawner's: LogicException: A task cannot persist a Purchase that its spawner
changing the spawner's: LogicException: A task cannot flush the changes to a Customer that its spawner
in the spawner's transaction: [6,[]]
freed: true
reset in a task: [[true,"bob"],true]
