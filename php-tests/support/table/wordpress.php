<?php

require_once __DIR__ . '/../table.php';
require_once __DIR__ . '/../wordpress.php';

/** Boots WordPress for the first case. It keeps the plain `$wpdb`, so the drop-in's cases make their own. */
$case = fn (Closure $code) => function () use ($code): bool {
    if (!defined('ABSPATH')) {
        wordpress(installWordPress());
        wp(['name' => 'one']);
    }
    return $code();
};

/** Each task switches, and must see its own value after a wait in which the other has switched too. */
$own = fn (Closure $switch, Closure $look, array $expected) => $case(function () use ($switch, $look, $expected) {
    $before = $look();
    $overlaps = overlapping(fn ($wait, $name) => [$switch($name === 'a' ? 1 : 2), $wait(), $look()][2], $results);
    return $overlaps && array_values($results) === $expected && $look() === $before;
});

/** `$call` must make WordPress apply the hook. */
$overlapsIn = function (string $hook, Closure $call): bool {
    $waits = new Phaenon\Concurrent\TaskLocal();
    add_filter($hook, $callback = fn ($value) => [$waits->get()(), $value][1]);
    $overlaps = overlapping(fn ($wait, $name) => $waits->with($wait, fn () => $call($name)));
    remove_filter($hook, $callback);
    return $overlaps;
};

return [
    'library' => 'WordPress',
    'Overlaps' => [
        '`wp_remote_*`' => $case(fn () => ['a', 'b', 'c'] === meeting(
            Server::http(),
            fn ($url) => wp_remote_retrieve_body(wp_remote_get($url, ['timeout' => 20])),
        )),
        'hooks' => $case(fn () => $overlapsIn('the_title', fn () => get_the_title(2))),
        'with the [drop-in](wordpress.md#the-drop-in), reads of `$wpdb` and `WP_Query`' => $case(function () {
            $plain = $GLOBALS['wpdb'];
            require __DIR__ . '/../../../packages/wordpress/db.php';
            $GLOBALS['wpdb']->set_blog_id(1);
            $GLOBALS['wpdb']->set_prefix('wp_');
            $read = fn ($index) => $index ? (new WP_Query(['offset' => $index]))->post_count
                : $GLOBALS['wpdb']->query('SELECT id FROM users');
            fan([3, 3, 3], fn () => $GLOBALS['wpdb']->query('SELECT SLEEP(0.01)'));
            $counts = Site::inherited()->overlap($read);
            $GLOBALS['wpdb'] = $plain;
            return $counts === [3, 2, 1];
        }),
    ],
    "Each task's own" => [
        'The hook stack' => $case(function () {
            array_map(fn ($hook) => add_filter($hook, fn ($wait) => $wait() . current_filter()), ['a', 'b']);
            return overlapping(fn ($wait, $name) => apply_filters($name, $wait), $results)
                && $results === ['a' => 'a', 'b' => 'b'];
        }),
        'the loop' => $own(
            fn ($number) => (new WP_Query(['name' => [1 => 'two', 'three'][$number]]))->the_post(),
            fn () => get_the_title(),
            ['two', 'three'],
        ),
        'the blog' => $own(fn ($id) => switch_to_blog($id), fn () => get_option('blogname'), ['First', 'Second']),
        'the user' => $own(fn ($id) => wp_set_current_user($id), fn () => get_current_user_id(), [1, 2]),
        "the last query's results" => $own(
            fn ($number) => $GLOBALS['wpdb']->query("SELECT id FROM users LIMIT $number"),
            fn () => $GLOBALS['wpdb']->num_rows,
            [1, 2],
        ),
    ],
    'Takes turns' => [
        '`$wpdb` and its transactions' => $case(function () use ($overlapsIn) {
            $query = $GLOBALS['wpdb']->query(...);
            return !$overlapsIn('query', fn () => $query('DO 1'))
                && !overlapping(fn ($wait) => [$query('BEGIN'), $wait(), $query('COMMIT')]);
        }),
        'a task while it has a filter added' => $case(fn () => !overlapping(
            fn ($wait) => [add_filter('label', 'trim'), $wait(), remove_filter('label', 'trim')],
        )),
        'a switched locale' => $case(fn () => !overlapping(fn ($wait) => switch_to_locale('de_DE') && $wait())),
        'blocks' => $case(fn () => !$overlapsIn('render_block', fn () => do_blocks('<!-- wp:html /-->'))),
        'shortcodes' => $case(fn () => !$overlapsIn('do_shortcode_tag', fn () => do_shortcode('[slow text=a]'))),
        '`wp_mail`' => $case(function () use ($overlapsIn) {
            add_filter('pre_wp_mail', '__return_true');
            return !$overlapsIn('wp_mail', fn ($name) => wp_mail("$name@example.test", 'Hello', 'Hello'));
        }),
    ],
];
