--TEST--
WordPress's hooks overlap, and a change to their callbacks reaches the tasks that it is meant for
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\eventually;

require __DIR__ . '/../support/wordpress.php';
require __DIR__ . '/../support/table.php';
$wpdb = wordpress(installWordPress());
$append = fn (string $mark) => fn ($text) => "$text$mark";

add_filter('fetch', fn ($text, $wait) => $wait() . "$text:" . implode('>', $GLOBALS['wp_current_filter']), 5, 2);
add_filter('fetch', $append('.'));
add_filter('outer', fn ($text, $wait) => apply_filters('fetch', $text, $wait), 10, 2);
$fetch = fn ($wait, $name) => apply_filters($name === 'a' ? 'fetch' : 'outer', $name, $wait);
show('filters overlap', [overlapping($fetch, $results), $results, doing_filter()]);

add_filter('title', fn ($text) => after(5, $text));
show('a filter around a call', race(function () use ($append) {
    add_filter('title', $mark = $append('!'), 20);
    $title = after(5, apply_filters('title', 'a'));
    remove_filter('title', $mark, 20);
    return $title;
}, fn () => apply_filters('title', 'b'), fn () => apply_filters('title', 'c')));
show('around a scope', race(fn () => apply_filters('title', 'a'), function () use ($append) {
    add_filter('title', $mark = $append('!'), 20);
    $titles = fan(['b', 'c'], fn ($text) => apply_filters('title', $text));
    remove_filter('title', $mark, 20);
    return $titles;
}));
show("around the body's call", Scope::run(function () use ($append) {
    $task = Scope::spawn(fn () => apply_filters('title', 'a'));
    add_filter('title', $mark = $append('!'), 20);
    $title = apply_filters('title', 'b');
    remove_filter('title', $mark, 20);
    return [$title, $task->await()];
}));
show('overlaps once it is undone', overlapping(function ($wait) {
    add_filter('title', 'strrev');
    remove_filter('title', 'strrev');
    $wait();
}));
$where = fn ($sql) => "$sql AND post_title = 'two'";
$inOrder = ['order' => 'ASC', 'orderby' => 'ID'];
$titles = fn () => implode(' ', array_column((new WP_Query($inOrder))->posts, 'post_title'));
show('around a query', race($titles, function () use ($where, $titles) {
    add_filter('posts_where', $where);
    $found = $titles();
    remove_filter('posts_where', $where);
    return $found;
}, $titles));
$id = get_page_by_path('one', OBJECT, 'post')->ID;
add_filter('the_posts', $slow = fn ($posts) => after(10, $posts));
wp_cache_flush();
race(fn () => new WP_Query(['nopaging' => true]), fn () => wp_update_post(['ID' => $id, 'post_excerpt' => 'new']));
show('a filter of posts leaves the cache fresh', get_post($id)->post_excerpt);
remove_filter('the_posts', $slow);
$content = fn ($text) => trim(apply_filters('the_content', $text));
add_filter('the_content', fn ($text) => after(2, $text), 9);
show('blocks switch off paragraphs', fan(['a', '<!-- wp:html -->b<!-- /wp:html -->', 'c'], $content));

Scope::map([1], fn () => add_filter('title', $append('+')));
show('added for good', [apply_filters('title', 'a'), fan(['b'], fn ($text) => apply_filters('title', $text))]);
show('others overlap after that', Scope::run(function () use ($fetch) {
    Scope::spawn(fn () => add_action('later', 'time'))->await();
    return overlapping($fetch);
}));

// Each change is made while a sibling, or the code that has opened the scope, is in the callback at priority 20.
$changes = [
    'adds before' => fn ($hook) => add_filter($hook, $append('x'), 5),
    'adds after' => fn ($hook) => add_filter($hook, $append('x'), 25),
    'removes an earlier one' => fn ($hook) => remove_all_filters($hook, 10),
    'removes the running one' => fn ($hook) => remove_all_filters($hook, 20),
    'removes the next' => fn ($hook) => remove_all_filters($hook, 30),
    'removes all' => fn ($hook) => remove_all_filters($hook),
];
foreach ($changes as $name => $change) {
    foreach (["$name, sibling", "$name, parent"] as $hook) {
        array_map(fn ($n) => add_filter($hook, $append("$n"), 10 * $n), [1, 3, 4]);
        add_filter($hook, fn ($text, $wait) => $wait() ? "{$text}2" : '', 20, 2);
    }
    $apply = fn () => apply_filters("$name, sibling", '', fn () => eventually(fn () => did_action($name)));
    $meanwhile = fn () => [$change("$name, sibling"), do_action($name)];
    show($name, [
        ...array_slice(race($apply, $apply, $meanwhile), 0, 2),
        apply_filters("$name, parent", '', fn () => race(fn () => $change("$name, parent"))),
    ]);
}

add_action('held', [new ArrayObject([new OnDestruct(fn () => print "freed\n")]), 'count']);
overlapping($fetch);
remove_all_actions('held');

add_action('fails', fn () => throw after(2, new DomainException()));
show('a failure', [fan([1, 2], fn () => do_action('fails')), doing_action('fails'), did_action('fails')]);
add_filter('asks', fn () => race(fn () => [current_filter(), $GLOBALS['wp_filter']['asks']->current_priority()]), 7);
show('a task is in the hook that has spawned it', apply_filters('asks', null));
$toggle = function () {
    for ($round = 0; $round < 50; $round++) {
        [add_filter('mine', 'trim'), usleep(1), remove_filter('mine', 'trim'), usleep(1)];
    }
    return memory_get_usage();
};
show('a long task does not grow', fan([1], fn () => $toggle() * 0 + abs($toggle() - $toggle()) < 4096));
?>
--EXPECT--
filters overlap: [true,{"a":"a:fetch.","b":"b:outer>fetch."},false]
a filter around a call: ["a!","b","c"]
around a scope: ["a",["b!","c!"]]
around the body's call: ["b!","a"]
overlaps once it is undone: true
around a query: ["one two three","two","one two three"]
a filter of posts leaves the cache fresh: new
blocks switch off paragraphs: ["<p>a</p>","b","<p>c</p>"]
added for good: ["a+",["b+"]]
others overlap after that: true
adds before: ["1234","1234","1234"]
adds after: ["12x34","12x34","12x34"]
removes an earlier one: ["1234","1234","1234"]
removes the running one: ["1234","1234","1234"]
removes the next: ["124","124","124"]
removes all: ["12","12","12"]
freed
a failure: [["DomainException","DomainException"],false,2]
a task is in the hook that has spawned it: [["asks",7]]
a long task does not grow: [true]
