<?php

/**
 * Plugin Name: Phaenon
 * Description: Lets the queries of Phaenon tasks overlap.
 *
 * Link to this file from wp-content/db.php, or require it there.
 */

declare(strict_types=1);

// Otherwise WordPress makes its own $wpdb, or says what it lacks.
if (class_exists('wpdb', false) && extension_loaded('phaenon') && extension_loaded('mysqli')) {
    foreach (['Statement', 'Callers', 'Reader', 'Readers', 'Session', 'Database'] as $phaenonClass) {
        require_once __DIR__ . "/src/$phaenonClass.php";
    }
    unset($phaenonClass);
    $GLOBALS['wpdb'] = new Phaenon\WordPress\Database(
        defined('DB_USER') ? DB_USER : '',
        defined('DB_PASSWORD') ? DB_PASSWORD : '',
        defined('DB_NAME') ? DB_NAME : '',
        defined('DB_HOST') ? DB_HOST : '',
    );
}
