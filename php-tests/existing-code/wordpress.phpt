--TEST--
WordPress gives each task its own rows, hooks, post, blog, user and mail
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
require __DIR__ . '/../support/wordpress.php';
$wpdb = wordpress($site = installWordPress());
[$smtp, $origin] = [Server::smtp(), Server::http()];
wp(['name' => 'one']);
wp_set_current_user(1);

show('rows', fan([1, 2, 9], fn ($id) => $wpdb->get_col("SELECT item FROM orders WHERE user_id = $id ORDER BY id")));
$ids = fan(['x', 'y', 'z'], fn ($item) => $wpdb->insert('orders', ['item' => $item]) ? $wpdb->insert_id : 0);
show('ids', [$ids === $site->column('SELECT id FROM orders WHERE id > 4 ORDER BY item'), $site->takeOrders()]);
show('a $wpdb that a task has made', race(function () {
    ($own = new wpdb(DB_USER, '', DB_NAME, DB_HOST))->set_blog_id(1);
    $own->set_prefix('own_');
    return $own;
})[0]->posts);
fan(['a', 'bad', 'c'], function ($item) use ($wpdb) {
    $wpdb->query('START TRANSACTION');
    $wpdb->insert('orders', ['item' => after(2, $item)]);
    $wpdb->query(after(2, $item) === 'bad' ? 'ROLLBACK' : 'COMMIT');
});
show('transactions', $site->takeOrders());

foreach (['price', 'label'] as $hook) {
    add_filter($hook, fn ($value) => after($value === 'a' ? 2 : 6, "$value:") . current_filter(), 1);
    add_filter($hook, fn ($value) => "$value.", 2);
}
show('filters', fan([['price', 'a'], ['price', 'b'], ['label', 'c']], fn ($call) => apply_filters(...$call)));
show('loops', [fan(['one', 'two', 'three'], renderPost(...)), get_the_title()]);

show('options', fan(['a', 'b', 'c'], function ($name) {
    update_option("option_$name", $name);
    set_transient($name, $name, 60);
    wp_cache_flush();
    return get_option("option_$name") . get_transient($name);
}));
show('new posts', fan(['x', 'y'], function ($title) {
    $id = wp_insert_post(['post_title' => $title, 'meta_input' => ['mark' => $title]]);
    return get_post($id)->post_title . get_post_meta($id, 'mark', true);
}));

show('blogs', race(function () {
    switch_to_blog(2);
    $name = get_option(after(10, 'blogname'));
    restore_current_blog();
    return $name;
}, fn () => get_option(after(5, 'blogname'))));
show('users', race(function () {
    wp_set_current_user(2);
    $name = after(20, wp_get_current_user())->user_login;
    wp_set_current_user(1);
    return $name;
}, fn () => after(10) ?? wp_get_current_user()->user_login));

add_filter('wp_mail_from', fn () => 'blog@example.test');
add_action('phpmailer_init', function ($mailer) use ($smtp) {
    $mailer->isSMTP();
    [$mailer->Host, $mailer->Port] = [$smtp->host, $smtp->port];
});
show('mail', [fan(['a', 'b', 'c'], fn ($name) => wp_mail("$name@example.test", 'Hello', "for $name")), $smtp->mail()]);

$get = fn ($url) => wp_remote_retrieve_body(wp_remote_get($url, ['timeout' => 20]));
show('wp_remote_get overlaps', meeting($origin, $get));
show('also after a loop', meeting($origin, fn ($url) => renderPost('two') ? $get($url) : 'no post'));
add_filter('quotes', fn () => meeting($origin, $get));
show('also in a scope inside a hook', apply_filters('quotes', null));
?>
--EXPECT--
rows: [["axe","awl"],["bag"],[]]
ids: [true,["x","y","z"]]
a $wpdb that a task has made: own_posts
transactions: ["a","c"]
filters: ["a:price.","b:price.","c:label."]
loops: [["one:one/one","two:two/two","three:three/three"],"one"]
options: ["aa","bb","cc"]
new posts: ["xx","yy"]
blogs: ["Second","First"]
users: ["bob","ann"]
mail: [[true,true,true],["a: for a","b: for b","c: for c"]]
wp_remote_get overlaps: ["a","b","c"]
also after a loop: ["a","b","c"]
also in a scope inside a hook: ["a","b","c"]
