--TEST--
WordPress's loop, blog, user and locale are each task's own, with all that follows from them
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/wordpress.php';
require __DIR__ . '/../support/table.php';
$wpdb = wordpress(installWordPress());
wp(['name' => 'one']);
wp_set_current_user(3);

/** Shows whether two tasks overlap once they have switched, what each sees then, and what their parent does. */
function switching(string $what, Closure $switch, Closure $look): void
{
    $overlaps = overlapping(fn ($wait, $name) => [$switch($name === 'a'), $wait(), $look()][2], $results);
    show($what, [$overlaps, ...array_values($results), $look()]);
}

$shared = new WP_Query(['orderby' => 'title', 'order' => 'DESC']);
switching('one query', function ($isFirst) use ($shared) {
    $shared->the_post();
    $isFirst && $shared->the_post();
}, fn () => get_the_title() . " {$shared->post->post_title} $shared->current_post");
switching('the main query', function ($isFirst) {
    $isFirst ? the_post() : query_posts(['name' => 'two']);
    set_query_var('part', $isFirst ? 'a' : 'b');
}, fn () => get_query_var('name') . ' ' . get_query_var('part', 'none') . ' ' . (int) in_the_loop());

$blog = fn () => implode(' ', [
    get_option('blogname'), $wpdb->posts, wp_roles()->get_site_id(), ...wp_get_current_user()->roles,
    (int) ms_is_switched(),
]);
switching('blogs', fn ($isFirst) => $isFirst && switch_to_blog(2), $blog);
show("the body's blog at the spawn", Scope::run(fn () => Scope::all(array_map(function ($id) use ($blog) {
    switch_to_blog($id);
    $task = Scope::spawn(fn () => after(1) . $blog());
    restore_current_blog();
    return $task;
}, [2, 1]))));
fan(['clerk', 'guard'], function ($role) {
    switch_to_blog(2);
    add_role(after(2, "second_$role"), $role);
    restore_current_blog();
    add_role(after(2, $role), $role);
});
$added = fn ($roles) => array_values(preg_grep('/clerk|guard/', array_keys($roles)));
show('new roles reach all', [count($added(wp_roles()->roles)), count($added(get_option('wp_user_roles')))]);

$user = fn () => wp_get_current_user()->user_login . ' ' . apply_filters('content_save_pre', '<script>x</script>');
switching('users', fn ($isFirst) => wp_set_current_user($isFirst ? 1 : 2), $user);
show("the body's user at the spawn", Scope::run(fn () => Scope::all(array_map(function ($id) use ($user) {
    wp_set_current_user($id);
    return Scope::spawn(fn () => after(1) . $user());
}, [2, 1, 3]))));

$words = fn () => get_locale() . ' ' . __('Post') . ' ' . get_post_type_object('post')->labels->singular_name;
switching('locales', fn ($isFirst) => switch_to_locale($isFirst ? 'de_DE' : 'fr_FR'), $words);
switching('locales, once restored', fn () => switch_to_locale('de_DE') && restore_previous_locale(), $words);

add_action('set_current_user', function () use (&$followed) {
    $followed = get_current_user_id();
});
$follower = function () use (&$followed) {
    return $followed;
};
switching('a plugin follows the user', fn ($isFirst) => wp_set_current_user($isFirst ? 1 : 2), $follower);

$wpdb->tables[] = 'invoices';
$wpdb->invoices = 'wp_invoices';
switching('a plugin has a table', fn ($isFirst) => $isFirst && switch_to_blog(2), fn () => $wpdb->invoices);
show("and the body's blog at the spawn", Scope::run(fn () => Scope::all(array_map(function ($id) use ($wpdb) {
    switch_to_blog($id);
    $task = Scope::spawn(fn () => after(1) . $wpdb->invoices);
    restore_current_blog();
    return $task;
}, [1, 2]))) + [2 => $wpdb->invoices]);
try {
    Scope::run(fn () => Scope::map([2], fn ($id) => switch_to_blog($id) && sleep(30)), timeout: 0.05, grace: 0);
} catch (Exception) {
    show('after a deadline', $wpdb->invoices);
}
?>
--EXPECT--
one query: [true,"three three 1","two two 0","one two -1"]
the main query: [true,"one a 1","two b 0","one none 0"]
blogs: [true,"Second wp_2_posts 2 editor 1","First wp_posts 1 subscriber 0","First wp_posts 1 subscriber 0"]
the body's blog at the spawn: ["Second wp_2_posts 2 editor 1","First wp_posts 1 subscriber 1"]
new roles reach all: [2,2]
users: [true,"ann <script>x</script>","bob x","cy x"]
the body's user at the spawn: ["bob x","ann <script>x</script>","cy x"]
locales: [false,"de_DE Beitrag Beitrag","fr_FR Article Article","en_US Post Post"]
locales, once restored: [true,"en_US Post Post","en_US Post Post","en_US Post Post"]
a plugin follows the user: [false,1,2,3]
a plugin has a table: [false,"wp_2_invoices","wp_invoices","wp_invoices"]
and the body's blog at the spawn: ["wp_invoices","wp_2_invoices","wp_invoices"]
after a deadline: wp_invoices
