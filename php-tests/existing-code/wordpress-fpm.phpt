--TEST--
A WordPress shortcode fans out under PHP-FPM
--SKIPIF--
<?php
require __DIR__ . '/../support/pages.php';
needsFpm();
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
require __DIR__ . '/../support/pages.php';
require __DIR__ . '/../support/wordpress.php';
visit(installWordPress(), 'wordpressPage');
?>
--EXPECT--
first request: one:one/one:quote1 two:two/two:quote2 three:three/three:quote3 in one
stored: ["quote1","quote2","quote3"]
second request: one:one/one:quote1 two:two/two:quote2 three:three/three:quote3 in one
stored: ["quote1","quote2","quote3"]
