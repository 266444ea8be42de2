<?php

// Loads real amp if AMP_AUTOLOAD or Composer provides it. Without it, the extension's stand-ins answer.

(static function (): void {
    $composer = __DIR__ . '/../../vendor/autoload.php';
    $autoload = getenv('AMP_AUTOLOAD') ?: (is_file($composer) ? $composer : null);
    if ($autoload !== null) {
        require_once $autoload;
    }
})();
