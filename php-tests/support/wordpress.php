<?php

/** A WordPress network of two blogs, installed in a Site. It may contact no host but the tests' servers. */

require_once __DIR__ . '/libraries.php';
require_once __DIR__ . '/processes.php';

/** For SKIPIF sections. */
function needsWordPress(): void
{
    needs(['pcntl', 'curl', 'mysqli', 'pdo_mysql'], ['mariadbd'], [getenv('LIBRARIES') . '/wordpress/wp-settings.php']);
}

/** Installs in other processes, because WordPress can boot only once in each. */
function installWordPress(): Site
{
    $site = Site::start('mysql');
    foreach (['installFirstBlog', 'installSecondBlog'] as $step) {
        $code = 'require ' . var_export(__FILE__, true) . "; $step(Site::inherited());";
        passthru(Phaenon\Tests\php_command('-r', $code));
    }
    return $site;
}

function installFirstBlog(Site $site): void
{
    /** Replaces the pluggable function, which would send mail. */
    function wp_new_blog_notification(): void
    {
    }

    define('WP_INSTALLING', true);
    $wpdb = wordpress($site, network: false);
    require ABSPATH . 'wp-admin/includes/upgrade.php';
    add_filter('pre_http_request', fn () => new WP_Error('offline'));
    wp_install('First', 'ann', 'ann@example.test', false, '', 'password');
    foreach ($wpdb->tables('ms_global') as $table => $name) {
        $wpdb->$table = $name;
    }
    install_network();
    populate_network(1, $site->host, 'ann@example.test', 'Network');
}

function installSecondBlog(Site $site): void
{
    wordpress($site);
    wp_insert_site(['domain' => $site->host, 'path' => '/second/', 'title' => 'Second', 'user_id' => 1]);
    wp_insert_user(['user_login' => 'bob', 'user_pass' => 'password']);
    wp_delete_post(1, true);
    foreach (['one', 'two', 'three'] as $title) {
        wp_insert_post(['post_title' => $title, 'post_content' => "[slow text=$title]", 'post_status' => 'publish']);
    }
}

function wordpress(Site $site, bool $network = true): wpdb
{
    $settings = [
        'ABSPATH' => getenv('LIBRARIES') . '/wordpress/', 'WP_CONTENT_DIR' => $site->directory,
        'DB_HOST' => "$site->host:$site->port", 'DB_NAME' => $site->name, 'DB_USER' => 'test', 'DB_PASSWORD' => '',
        'WP_HTTP_BLOCK_EXTERNAL' => true, 'DISABLE_WP_CRON' => true, 'WP_DISABLE_FATAL_ERROR_HANDLER' => true,
        'WP_MEMORY_LIMIT' => '256M',
    ];
    $settings += !$network ? [] : [
        'MULTISITE' => true, 'SUBDOMAIN_INSTALL' => false, 'DOMAIN_CURRENT_SITE' => $site->host,
        'PATH_CURRENT_SITE' => '/', 'SITE_ID_CURRENT_SITE' => 1, 'BLOG_ID_CURRENT_SITE' => 1,
    ];
    array_map(define(...), array_keys($settings), $settings);
    // All servers of a test have one address, and WordPress never blocks its own.
    $_SERVER = ['HTTP_HOST' => $site->host, 'SERVER_NAME' => $site->host, 'REQUEST_URI' => '/'] + $_SERVER;
    $_SERVER['REMOTE_ADDR'] = $site->host;
    $table_prefix = 'wp_';
    require ABSPATH . 'wp-settings.php';
    add_shortcode('slow', fn ($attributes) => after(2, $attributes['text']) . '/' . get_the_title());
    return $GLOBALS['wpdb'];
}

/** Renders a post in a loop of its own, with a wait between its template tags. */
function renderPost(string $slug): string
{
    $query = new WP_Query(['name' => $slug]);
    for ($page = ''; $query->have_posts();) {
        $query->the_post();
        $page .= after(2, get_the_title()) . ':' . trim(strip_tags(apply_filters('the_content', get_the_content())));
    }
    wp_reset_postdata();
    return $page;
}
