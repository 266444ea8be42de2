--TEST--
The drop-in tells from a statement's text what it needs and what it leaves
--FILE--
<?php
require __DIR__ . '/../../packages/wordpress/src/Statement.php';

$statements = [
    "SELECT COUNT(*) FROM a WHERE b IN ('x@y; FOR UPDATE', 'it\\'s') -- GET_LOCK(",
    "/* note */ (SELECT `it's` FROM a) UNION (SELECT 'b');",
    'WITH a AS (SELECT 1) SELECT * FROM a',
    'SELECT * FROM a FOR UPDATE',
    'SELECT * FROM a LOCK IN SHARE MODE',
    'SELECT 1 /*!50000 INTO OUTFILE "a" */',
    'SELECT buy /* now */ (1)',
    'SELECT `buy`(1)',
    'SELECT shop.count(1)',
    'SELECT NEXT VALUE FOR a',
    'SELECT CONNECTION_ID()',
    "SELECT GET_LOCK('a', 1)",
    'SELECT 1; DROP TABLE a',
    "INSERT IGNORE INTO `a` (b) VALUES ('temporary')",
    'UPDATE a JOIN b SET c = 1',
    'DELETE FROM a',
    'SHOW TABLES',
    'START TRANSACTION',
    'ROLLBACK TO a',
    'COMMIT AND CHAIN',
    'COMMIT;',
    'CALL a()',
    'XA START "a"',
];
foreach ($statements as $sql) {
    $statement = new Phaenon\WordPress\Statement($sql);
    $traits = array_filter(['isRead', 'lasts', 'begins', 'ends'], fn ($method) => $statement->$method());
    echo substr($sql, 0, 30), ' => ', implode(' ', [...$traits, ...$statement->changes()]) ?: 'nothing', "\n";
}
?>
--EXPECT--
SELECT COUNT(*) FROM a WHERE b => isRead
/* note */ (SELECT `it's` FROM => isRead
WITH a AS (SELECT 1) SELECT *  => isRead
SELECT * FROM a FOR UPDATE => *
SELECT * FROM a LOCK IN SHARE  => *
SELECT 1 /*!50000 INTO OUTFILE => lasts *
SELECT buy /* now */ (1) => *
SELECT `buy`(1) => *
SELECT shop.count(1) => *
SELECT NEXT VALUE FOR a => *
SELECT CONNECTION_ID() => *
SELECT GET_LOCK('a', 1) => lasts *
SELECT 1; DROP TABLE a => lasts *
INSERT IGNORE INTO `a` (b) VAL => a b
UPDATE a JOIN b SET c = 1 => a join b
DELETE FROM a => a
SHOW TABLES => nothing
START TRANSACTION => begins
ROLLBACK TO a => nothing
COMMIT AND CHAIN => nothing
COMMIT; => ends
CALL a() => lasts *
XA START "a" => lasts *
