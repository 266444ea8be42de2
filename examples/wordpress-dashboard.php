<?php

/**
 * Plugin Name: Dashboard example
 * Description: An admin page with four queries and three remote calls of 200 ms each.
 *
 * With the drop-in of packages/wordpress it takes about as long as one call. Set DASHBOARD_API to a slow URL.
 */

declare(strict_types=1);

use Phaenon\Concurrent\Scope;

add_action('admin_menu', fn (): string => add_menu_page('Shop', 'Shop', 'read', 'shop', function (): void {
    global $wpdb;
    $query = fn (string $name): Closure => fn (): string => $wpdb->get_var(
        $wpdb->prepare('SELECT %s, SLEEP(0.2)', $name),
    );
    $call = fn (string $name): Closure => fn (): string => wp_remote_retrieve_body(
        wp_remote_get(getenv('DASHBOARD_API') . "/$name"),
    );
    $panels = [
        ...array_map($query, ['users', 'orders', 'revenue', 'stock']),
        ...array_map($call, ['rates', 'weather', 'news']),
    ];

    $texts = Scope::run(fn (): array => Scope::map($panels, fn (Closure $load): string => $load()), timeout: 30);
    echo esc_html(implode(' ', $texts));
}));
