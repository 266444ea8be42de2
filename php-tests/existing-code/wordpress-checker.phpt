--TEST--
Without the built-in list, the checker finds WordPress's races
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--INI--
phaenon.check=1
phaenon.atomic_libraries=0
--FILE--
<?php
require __DIR__ . '/../support/wordpress.php';
$wpdb = wordpress(installWordPress());
$ask = fn ($id) => $wpdb->get_var("SELECT $id + SLEEP(0.1)");
show('rows', flags('wpdb', 'last_query', fn () => fan([1, 2], $ask)));
add_filter('price', fn ($price) => after(5, $price));
show('hooks', flags('WP_Hook', 'nesting_level', fn () => fan([1, 2], fn ($price) => apply_filters('price', $price))));
?>
--EXPECT--
rows: flagged
hooks: flagged
