--TEST--
Random mixes of WordPress's users, locales, blogs, loops and hooks give what each gives alone, outside a scope
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/wordpress.php';
$wpdb = wordpress(installWordPress());
wp(['name' => 'one']);
wp_set_current_user(3);
foreach (['first', 'second'] as $hook) {
    add_filter($hook, fn ($text) => "$text(", 5);
    add_filter($hook, fn ($text, $inner) => $text . $inner(), 10, 2);
    add_filter($hook, fn ($text) => "$text)", 15);
}

function look(): string
{
    global $wpdb, $wp_current_filter;
    return implode(' ', [
        get_option('blogname'), $wpdb->get_var("SELECT COUNT(*) FROM $wpdb->posts"), wp_roles()->get_site_id(),
        wp_get_current_user()->user_login, (int) current_user_can('edit_posts'),
        apply_filters('content_save_pre', '<script>x</script>'), __('Post'), get_post_type_object('post')->label,
        get_post()->post_title, apply_filters('mark', ''), ...$wp_current_filter,
    ]);
}

/** A step runs those inside it, and then undoes itself, unless it is the last that a task does and `$forgets`. */
function step(int $depth, bool $forgets): Closure
{
    [$kind, $choice, $delay] = [$depth ? mt_rand(0, 7) : -1, mt_rand(0, 5), mt_rand(0, 3)];
    $steps = array_map(fn () => $depth ? step($depth - 1, $kind === 7 && mt_rand(0, 1)) : null, [1, 2]);
    return function (bool $inScope) use ($kind, $choice, $delay, $steps, $forgets) {
        $inner = fn () => $steps[0]($inScope) . after($inScope ? $delay : 0, ';') . $steps[1]($inScope);
        $around = function (mixed $done, Closure $undo) use ($inner, $inScope, $forgets) {
            $result = $inner();
            $inScope && $forgets || $undo($done);
            return $result;
        };
        [$user, $post, $hook] = [get_current_user_id(), get_post(), ['first', 'second'][$choice % 2]];
        [$language, $offset] = [['de_DE', 'fr_FR'][$choice % 2], get_current_blog_id() === 1 ? $choice % 3 : 0];
        $mark = fn ($text) => "$text$choice";
        return match ($kind) {
            -1 => after($inScope ? $delay : 0) . look(),
            0 => $around(switch_to_blog($choice % 2 + 1), fn () => restore_current_blog()),
            1 => $around(wp_set_current_user($choice % 3 + 1), fn () => wp_set_current_user($user)),
            2 => $around(switch_to_locale($language), fn ($did) => $did && restore_previous_locale()),
            3 => $around(
                (new WP_Query(['offset' => $offset, 'orderby' => 'ID']))->the_post(),
                fn () => setup_postdata($GLOBALS['post'] = $post),
            ),
            4 => [add_filter('mark', $mark, $choice), $inner(), remove_filter('mark', $mark, $choice)][1],
            5 => apply_filters($hook, '', $inner),
            // For good, and with no effect but on the priorities that others are going through.
            6 => [($choice < 3 ? 'add_filter' : 'remove_filter')($hook, 'strval', 11 + $delay), $inner()][1],
            7 => implode('|', ($inScope ? fan(...) : fn ($all, $run) => array_map($run, $all))(
                $steps,
                fn ($step) => $step($inScope),
            )),
        } . ($forgets ? '' : '.' . look());
    };
}

$start = look();
$seed = (int) (getenv('SEED') ?: 1);
for ($round = 0; $round < (getenv('ROUNDS') ?: 6); $round++) {
    mt_srand($seed + $round);
    $jobs = array_map(fn () => step(3, mt_rand(0, 1) === 1), range(1, 4));
    $found = [...Scope::map($jobs, fn ($job) => $job(true)), look()];
    $expected = [...array_map(fn ($job) => $job(false), $jobs), $start];
    $found === $expected || show('differs with SEED=' . ($seed + $round), compact('found', 'expected'));
}
show('all give the same, and leave', trim($start));
?>
--EXPECT--
all give the same, and leave: First 5 1 cy 0 x Post Posts one
