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
    $require = 'require ' . var_export(__FILE__, true);
    $run = fn (string $code) => passthru(Phaenon\Tests\php_command('-r', "$require; $code"));
    $run('installFirstBlog(Site::inherited());');
    $run('installSecondBlog(Site::inherited());');
    mkdir("$site->directory/languages");
    foreach (['de_DE' => 'Beitrag', 'fr_FR' => 'Article'] as $locale => $word) {
        $run("installLanguage(Site::inherited(), '$locale', '$word');");
    }
    getenv('PACKAGES') && installDropIn($site);
    return $site;
}

function installDropIn(Site $site): void
{
    symlink(realpath(__DIR__ . '/../../packages/wordpress/db.php'), "$site->directory/db.php");
}

function installLanguage(Site $site, string $locale, string $word): void
{
    require getenv('LIBRARIES') . '/wordpress/wp-includes/pomo/mo.php';
    $catalog = new MO();
    $catalog->add_entry(['singular' => 'Post', 'translations' => [$word]]);
    $catalog->add_entry(['singular' => 'Post', 'context' => 'post type singular name', 'translations' => [$word]]);
    $catalog->export_to_file("$site->directory/languages/$locale.mo");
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
    add_user_to_blog(2, wp_insert_user(['user_login' => 'cy', 'user_pass' => 'password']), 'editor');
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

function adminScript(Site $site, string $way): string
{
    $script = "$site->directory/WordPress $way.php";
    file_put_contents($script, '<?php require ' . var_export(__FILE__, true) . "; adminPage('$way');");
    return $script;
}

/** Prints the milliseconds that the example's page took, what it printed, and the class of $wpdb. */
function adminPage(string $way): void
{
    ini_set('phaenon.plain_calls', $way === 'in turn' ? '0' : '1');
    $wpdb = wordpress(Site::inherited());
    wp_set_current_user(1);
    require_once ABSPATH . 'wp-admin/includes/plugin.php';
    require __DIR__ . '/../../examples/wordpress-dashboard.php';
    do_action('admin_menu');
    add_action('one_call', fn () => print wp_remote_retrieve_body(wp_remote_get(getenv('DASHBOARD_API') . '/one')));
    ob_start();
    $start = hrtime(true);
    do_action($way === 'one call' ? 'one_call' : 'toplevel_page_shop');
    echo json_encode([(hrtime(true) - $start) / 1e6, ob_get_clean(), $wpdb::class]);
}
