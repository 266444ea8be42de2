<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Phaenon\Concurrent\Scope;

/** Keeps what WordPress derives from the blog, the user and the loop with the task that has switched them. */
final class WordPress
{
    private const SANITIZED = [
        'title_save_pre', 'pre_comment_content', 'content_save_pre', 'excerpt_save_pre', 'content_filtered_save_pre',
        'sanitize_post_meta_footnotes',
    ];

    /** The callbacks of WordPress itself, which change only what is each task's own. */
    private const KNOWN_LISTENERS = [
        'wp_switch_roles_and_user', 'kses_init', '_wp_footnotes_kses_init', 'wp_custom_css_kses_init',
        self::class . '::onBlog', self::class . '::onUser',
    ];

    /** Stands for those of the task's switches that change shared state. While it differs, the task runs alone. */
    #[\Phaenon\Concurrent\PerTask]
    private static int $switches = 0;

    #[\Phaenon\Concurrent\PerTask]
    private static bool $isInScope = false;

    /** @var list<\WP_Roles> Those of the blogs that the task will go back to. */
    #[\Phaenon\Concurrent\PerTask]
    private static array $roles = [];

    /** How many switches of the locale it has left open. */
    #[\Phaenon\Concurrent\PerTask]
    private static int $locales = 0;

    /** @var array{int, int, int, int} The blog and the user that shared state was for, and its depths, at its start. */
    #[\Phaenon\Concurrent\PerTask]
    private static array $found;

    /** The blog and the user that listeners have last been told of, by any task. */
    private static int $blog;
    private static int $user;

    public static function openScope(): void
    {
        if (!isset(self::$blog)) {
            self::listen();
        }
        self::noteSwitches();
        if (($GLOBALS['wp_the_query'] ?? null) instanceof \WP_Query) {
            // Templates pass their variables and comments through the main query.
            Tasks::separate($GLOBALS['wp_the_query'], [
                'post', 'query_vars', 'comment', 'comments', 'comment_count', 'comments_by_type',
                'max_num_comment_pages',
            ]);
        }
    }

    public static function start(bool $isTask): void
    {
        self::$isInScope = true;
        if (!$isTask) {
            return;
        }
        isset(self::$blog) || self::listen();
        self::$found = [self::$blog, self::$user, \count($GLOBALS['_wp_switched_stack'] ?? []), self::$locales];
        // Its spawner may have switched back since the spawn.
        if (self::$blog !== self::blog() && self::isBlogShared()) {
            [$own, $GLOBALS['blog_id']] = [self::blog(), self::$blog];
            Scope::shield(fn (): bool => \switch_to_blog($own));
            \array_pop($GLOBALS['_wp_switched_stack']);
        }
        if (self::$user !== self::user() && self::hasListeners('set_current_user')) {
            Scope::shield(fn () => \do_action('set_current_user'));
        }
    }

    /** A task's own values end with it, so what it has switched for all must be switched back. */
    public static function end(bool $isTask): void
    {
        if (!$isTask) {
            [self::$isInScope, self::$roles] = [Tasks::id() !== 0, []];
            return;
        }
        [$blog, $user, $blogs, $locales] = self::$found;
        for ($open = self::$locales; $open > $locales; $open--) {
            Scope::shield(\restore_previous_locale(...));
        }
        if (self::isBlogShared() && self::$blog === self::blog()) {
            for ($open = \count($GLOBALS['_wp_switched_stack'] ?? []); $open > $blogs; $open--) {
                Scope::shield(\restore_current_blog(...));
            }
            self::blog() === $blog || Scope::shield(fn (): bool => \switch_to_blog($blog));
        }
        if (self::$user === self::user() && self::$user !== $user && self::hasListeners('set_current_user')) {
            Scope::shield(fn (): \WP_User => \wp_set_current_user($user));
        }
    }

    /** Runs before WordPress loads the blog's roles and capabilities into the objects that it has. */
    public static function onBlog(mixed $new, mixed $old = null, mixed $direction = 'switch'): void
    {
        self::$blog = self::blog();
        if (!self::$isInScope) {
            return;
        }
        self::noteSwitches();
        // On their own blog tasks share the roles, so that one which a task adds reaches the others.
        if (isset($GLOBALS['wp_roles']) && $new !== $old) {
            $roles = $GLOBALS['wp_roles'];
            $earlier = $direction === 'restore' ? \array_pop(self::$roles) : null;
            $direction === 'restore' || self::$roles[] = $roles;
            $GLOBALS['wp_roles'] = $earlier?->get_site_id() === (int) $new ? $earlier : clone $roles;
        }
        if (($GLOBALS['current_user'] ?? null) instanceof \WP_User) {
            Tasks::separate($GLOBALS['current_user'], ['caps', 'cap_key', 'roles', 'allcaps', 'site_id']);
        }
    }

    public static function onUser(): void
    {
        self::$user = self::user();
        self::noteSwitches();
    }

    /** It also labels the post types and taxonomies anew, which all tasks share. */
    public static function onLocale(): void
    {
        // The switcher has pushed or popped already.
        // @mago-expect analysis:non-existent-property,invalid-return-statement (`$this` is the switcher)
        self::$locales = \count((fn (): array => $this->stack ?? $this->locales)->call($GLOBALS['wp_locale_switcher']));
        self::noteSwitches();
    }

    public static function onLoop(mixed $query): void
    {
        if (self::$isInScope && $query instanceof \WP_Query) {
            Tasks::separate($query, ['post', 'comment']);
        }
    }

    public static function keep(mixed $value): mixed
    {
        return $value;
    }

    private static function listen(): void
    {
        [self::$blog, self::$user] = [self::blog(), self::user()];
        isset($GLOBALS['wp_locale_switcher']) && self::onLocale();
        \add_action('switch_blog', [self::class, 'onBlog'], \PHP_INT_MIN, 3);
        \add_action('set_current_user', [self::class, 'onUser'], \PHP_INT_MIN, 0);
        \add_action('change_locale', [self::class, 'onLocale'], \PHP_INT_MIN, 0);
        \add_action('loop_start', [self::class, 'onLoop'], \PHP_INT_MIN);
        // WordPress drops a hook that has no callback, and another task's sanitizers need it.
        foreach (self::SANITIZED as $hook) {
            \add_filter($hook, [self::class, 'keep'], \PHP_INT_MAX);
        }
    }

    private static function noteSwitches(): void
    {
        self::$switches = \crc32(\serialize([
            self::isBlogShared() ? self::blog() : null,
            self::hasListeners('set_current_user') ? self::user() : null,
            self::$locales,
            self::$locales ? $GLOBALS['wp_locale_switcher']->filter_locale('') : null,
        ]));
    }

    private static function blog(): int
    {
        return (int) ($GLOBALS['blog_id'] ?? 1);
    }

    private static function user(): int
    {
        return (int) ($GLOBALS['current_user']->ID ?? 0);
    }

    /** Whether a plugin keeps something of the blog: a cache's prefix, or the name of a table of its own. */
    private static function isBlogShared(): bool
    {
        return \function_exists('switch_to_blog') && (
            self::hasListeners('switch_blog')
            || \wp_using_ext_object_cache()
            || $GLOBALS['wpdb']->tables !== \get_class_vars('wpdb')['tables']
        );
    }

    private static function hasListeners(string $action): bool
    {
        foreach ($GLOBALS['wp_filter'][$action]->callbacks ?? [] as $callbacks) {
            if (\array_diff(\array_keys($callbacks), self::KNOWN_LISTENERS)) {
                return true;
            }
        }
        return false;
    }
}
