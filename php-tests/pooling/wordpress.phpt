--TEST--
With the drop-in WordPress's reads overlap, and give what one connection would
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsOwnership();
needsWordPress();
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\eventually;

require __DIR__ . '/../support/wordpress.php';
const SAVEQUERIES = true;
const PHAENON_POOL_SIZE = 3;
installDropIn($site = installWordPress());
$boot = 'require ' . var_export(__DIR__ . '/../support/wordpress.php', true) . '; $db = wordpress(Site::inherited());';
$command = preg_replace('/-d\s*.?extension=\S*phaenon.so.?/', '', php_words('-r', "$boot echo \$db::class;"));
show('without the extension', shell_exec($command));
$wpdb = wordpress($site);
$connections = fn () => $site->column("SELECT id FROM information_schema.processlist WHERE id != CONNECTION_ID()");
$ask = fn ($id) => $wpdb->get_col("SELECT item FROM orders WHERE user_id = $id + 1 ORDER BY id");
$wpdb->get_var('SELECT 1');
// The server may take a while to notice those that have closed.
show('outside a scope', [eventually(fn () => count($connections()) === 1), end($wpdb->queries)[2]]);

fan(range(1, 9), fn () => $wpdb->get_var('SELECT SLEEP(0.02)'));
show('three more connections', eventually(fn () => count($connections()) === 4));
[$count, $wpdb->queries] = [$wpdb->num_queries, []];
show('reads', $site->overlap(fn ($id) => [$ask($id), after(2) ?? $wpdb->num_rows, count($wpdb->get_col_info())]));
show('recorded', [$wpdb->num_queries - $count, count($wpdb->queries), strstr($wpdb->queries[0][2], 'Pool')]);
add_shortcode('orders', fn () => json_encode($site->overlap($ask)));
show('under a shortcode', do_shortcode('[orders]'));
show('WP_Query', $site->overlap(function ($index) {
    $names = array_slice(['one', 'two', 'three'], 0, $index + 1);
    $query = new WP_Query(['post_name__in' => $names, 'orderby' => 'ID', 'posts_per_page' => 1]);
    return "$query->found_posts {$query->post->post_title}";
}));

$session = fn () => $wpdb->get_results(
    "SELECT variable_value, HEX('é😀') FROM information_schema.session_variables, wp_site
    WHERE variable_name IN ('sql_mode', 'collation_connection', 'character_set_results') ORDER BY 1",
    ARRAY_N,
);
$expected = $session();
show('set up alike', [count($expected), $site->overlap($session) === array_fill(0, 3, $expected)]);

show('errors', fan(['item', 'nothing'], function ($column) use ($wpdb) {
    $wpdb->suppress_errors();
    return [$wpdb->get_var("SELECT $column FROM orders LIMIT 1"), after(5) ?? substr($wpdb->last_error, 0, 14)];
}));
$wpdb->query('CREATE TABLE words (word TEXT) CHARSET utf8mb4');
show('invalid text', fan(['é', "\xff"], fn ($word) => $wpdb->query("SELECT 1 FROM words WHERE word = '$word'")));
show('ids', fan(['a', 'b', 'c'], function ($item) use ($wpdb) {
    $wpdb->insert('orders', ['item' => $item]);
    $wpdb->get_var('SELECT SLEEP(0.01)');
    return $wpdb->get_var("SELECT item FROM orders WHERE id = LAST_INSERT_ID() AND id = $wpdb->insert_id");
}));
$site->takeOrders();
show('the statement before', fan([1, 2], function ($count) use ($wpdb) {
    $wpdb->get_col("SELECT SQL_CALC_FOUND_ROWS id FROM orders WHERE id <= $count LIMIT 1");
    $found = $wpdb->get_var('select found_rows() as total');
    $wpdb->get_var("SELECT 1 + '{$count}x'");
    return $found . substr($wpdb->get_row('SHOW WARNINGS')->Message, -4);
}));
show('read, then write', [fan([1, 2, 3], function () use ($wpdb) {
    $credit = $wpdb->get_var('SELECT credit FROM users WHERE id = 1');
    return $wpdb->update('users', ['credit' => $credit + 1], ['id' => 1]);
}), $site->column('SELECT credit FROM users WHERE id = 1')]);

add_filter('query', fn ($sql) => $sql === 'SELECT 42' ? "INSERT INTO orders (item) VALUES ('filtered')" : $sql);
show('reads in name only', [...fan([1], function () use ($wpdb) {
    $wpdb->query('SELECT 42');
    $wpdb->query('SELECT LAST_INSERT_ID(77)');
    return $wpdb->get_var('SELECT LAST_INSERT_ID()');
}), ...$site->takeOrders()]);

$wpdb->query('START TRANSACTION');
$wpdb->insert('orders', ['user_id' => 9, 'item' => 'open']);
show('children join a transaction', fan([8, 8], $ask));
$wpdb->query('ROLLBACK');
show('and overlap after it', $site->overlap($ask));

// The server has read the rows, and the task has yet to get them, when its sibling writes.
$post = get_page_by_path('one', OBJECT, 'post')->ID;
$readers = [
    'post' => fn () => get_post($post),
    'meta' => fn () => get_post_meta($post),
    'query' => fn () => new WP_Query(['p' => $post]),
    'unlimited query' => fn () => new WP_Query(['nopaging' => true]),
    'option' => fn () => get_option('missing'),
];
foreach ($readers as $name => $read) {
    wp_cache_flush();
    race($read, function () use ($post, $name) {
        wp_update_post(['ID' => $post, 'post_excerpt' => $name, 'meta_input' => ['mark' => $name]]);
        update_option('missing', $name, false);
    });
    $fresh[] = get_post($post)->post_excerpt . get_post_meta($post, 'mark', true) . get_option('missing')
        === "$name$name$name";
}
show('the cache is fresh', $fresh);

$where = fn ($sql) => "$sql AND post_title = 'two'";
show('atomic code beside a full pool', fan([1, 2, 3, 4], function ($number) use ($wpdb, $where) {
    $number === 4 && add_filter('posts_where', $where);
    $found = (new WP_Query(['posts_per_page' => $number + 10]))->found_posts;
    remove_filter('posts_where', $where);
    return $found;
}));
show('a table is altered during a large read', race(
    fn () => $wpdb->query("SELECT REPEAT('x', 400000) FROM orders a, orders b, orders c"),
    fn () => $wpdb->query('ALTER TABLE orders ADD note INT'),
));

thrown(fn () => Scope::run(fn () => fan([1, 2], fn () => $wpdb->query('SELECT SLEEP(5)')), timeout: 0.05));
show('after a deadline', fan([0, 1, 2], $ask));
foreach ($connections() as $id) {
    thrown(fn () => $site->connect()->exec("KILL $id"));
}
show('after losing all', @fan([0, 1, 2], $ask));
$db = new Phaenon\WordPress\Database(DB_USER, '', DB_NAME, DB_HOST);
$db->dbhost = "localhost:$site->directory/no-socket";
show('if no more can be opened', fan([1, 2], fn ($id) => $db->get_var("SELECT $id")));

$states = [
    'SET' => [fn ($db) => $db->query("SET time_zone = '+09:00'"), 'SELECT HOUR(FROM_UNIXTIME(0))'],
    'a variable' => [fn ($db) => $db->query('SELECT @x := 9'), 'SELECT @x'],
    'USE' => [fn ($db) => $db->query('USE information_schema'), 'SELECT COUNT(*) > 0 FROM engines'],
    'select()' => [fn ($db) => $db->select('information_schema'), 'SELECT COUNT(*) > 0 FROM engines'],
    'temporary' => [fn ($db) => $db->query('CREATE TEMPORARY TABLE users SELECT 9 id'), 'SELECT id FROM users'],
    'the link' => [fn ($db) => $db->dbh->query("SET time_zone = '+09:00'"), 'SELECT HOUR(FROM_UNIXTIME(0))'],
];
foreach ($states as $name => [$change, $sql]) {
    $db = new Phaenon\WordPress\Database(DB_USER, '', DB_NAME, DB_HOST);
    show($name, fan([1, 2], fn ($number) => [$number === 1 && $change($db), $db->get_var($sql)][1]));
}
$inside = 0;
show('GET_LOCK', fan([1, 2], function () use ($wpdb, $ask, &$inside) {
    $wpdb->query("SELECT GET_LOCK('one', 10)");
    $others = $inside++;
    $ask(0);
    return [$others, --$inside, $wpdb->get_var("SELECT RELEASE_LOCK('one')")];
}));
?>
--EXPECT--
without the extension: wpdb
outside a scope: [true,""]
three more connections: true
reads: [[["axe","awl"],2,1],[["bag"],1,1],[["cup"],1,1]]
recorded: [3,3,false]
under a shortcode: [["axe","awl"],["bag"],["cup"]]
WP_Query: ["1 one","2 two","3 three"]
set up alike: [3,true]
errors: [["axe",""],[null,"Unknown column"]]
invalid text: [0,false]
ids: ["a","b","c"]
the statement before: ["1'1x'","2'2x'"]
read, then write: [[1,1,1],[3]]
reads in name only: ["77","filtered"]
children join a transaction: [["open"],["open"]]
and overlap after it: [["axe","awl"],["bag"],["cup"]]
the cache is fresh: [true,true,true,true,true]
atomic code beside a full pool: [3,3,3,1]
a table is altered during a large read: [64,true]
after a deadline: [["axe","awl"],["bag"],["cup"]]
after losing all: [["axe","awl"],["bag"],["cup"]]
if no more can be opened: ["1","2"]
SET: ["9","9"]
a variable: ["9","9"]
USE: ["1","1"]
select(): ["1","1"]
temporary: ["9","9"]
the link: ["9","9"]
GET_LOCK: [[0,0,"1"],[0,0,"1"]]
