<?php

declare(strict_types=1);

namespace Phaenon\WordPress;

/**
 * @internal Which of WordPress's own code can bear other tasks running during a read.
 *
 * Much of it holds rows or a cached array across a query, and then caches or writes them.
 */
final class Callers
{
    /** These hold nothing, or cache what they have read at once, or under a key that any write makes obsolete. */
    private const SAFE = <<<'REGEX'
        /^(?:wpdb::get_(?:var|row|col|results)
        |WP_Hook::\w+|(?:apply_filters|do_action)(?:_ref_array)?|get_template_part|(?:locate|load)_template
        |WP_(?:Comment_|User_)?Query::(?:__construct|query)|get_(?:posts|comments|users)
        |WP_Comment_Query::get_comment(?:s|_ids)|_prime_comment_caches|wp_count_posts|count_users
        |_prime_post_caches|update_(?:post_caches|postmeta_cache|meta_cache)
        |get_post|WP_Post::get_instance|get_(?:post|user|term|comment)_meta|get_metadata(?:_raw)?)$/x
        REGEX;

    public static function mayOverlap(): bool
    {
        $root = \dirname((string) (new \ReflectionClass(\wpdb::class))->getFileName(), 2);
        // In a task, these end at its closure.
        $frames = \debug_backtrace(\DEBUG_BACKTRACE_IGNORE_ARGS | \DEBUG_BACKTRACE_PROVIDE_OBJECT);
        [$file, $callee] = ['', ''];
        foreach ($frames as $frame) {
            $name = isset($frame['class']) ? "$frame[class]::$frame[function]" : $frame['function'];
            $isWordPress = \str_starts_with($file, "$root/wp-includes/") || \str_starts_with($file, "$root/wp-admin/");
            $isSafe = match (true) {
                !$isWordPress => true,
                // From its main query until it has cached them, it holds posts.
                $name === 'WP_Query::get_posts' => !$frame['object']->posts || \str_ends_with($callee, 'post_caches'),
                default => \preg_match(self::SAFE, $name) === 1,
            };
            if (!$isSafe) {
                return false;
            }
            [$file, $callee] = [$frame['file'] ?? '', $name];
        }
        return true;
    }
}
