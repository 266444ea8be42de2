--TEST--
A task that exits leaves WordPress's shutdown hooks on the blog and the locale of the request
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
require __DIR__ . '/../support/wordpress.php';
$wpdb = wordpress(installWordPress());
$wpdb->tables[] = 'invoices';
add_action('shutdown', fn () => show('at the end', [$wpdb->posts, $wpdb->invoices, __('Post')]));
race(fn () => sleep(30), function () {
    switch_to_blog(2) && switch_to_locale('de_DE');
    exit;
});
?>
--EXPECT--
at the end: ["wp_posts","wp_invoices","Post"]
