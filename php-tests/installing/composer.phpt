--TEST--
The Composer library needs the extension, and takes the place of the two old packages; the bundle installs
--EXTENSIONS--
intl
--SKIPIF--
<?php
if (!shell_exec('command -v composer')) {
    echo 'skip Composer is not installed';
}
?>
--FILE--
<?php
$root = sys_get_temp_dir() . '/' . uniqid('phaenon-composer-');
register_shutdown_function(fn () => exec('rm -rf ' . escapeshellarg($root)));

function put(string $path, array|string $content): void
{
    @mkdir(dirname($path), recursive: true);
    file_put_contents($path, is_array($content) ? json_encode($content) : "<?php $content");
}

function php(string $arguments, bool $extension = true): string
{
    global $root;
    $settings = getenv('TEST_PHP_EXTRA_ARGS');
    $settings = $extension ? $settings : preg_replace('/-d \S*phaenon\.so\S*/', '', $settings);
    $environment = "COMPOSER_HOME=$root/home COMPOSER_DISABLE_NETWORK=1 COMPOSER_ALLOW_XDEBUG=1";
    $php = getenv('TEST_PHP_EXECUTABLE') . " $settings -d include_path=.:/usr/share/php";
    return shell_exec("cd $root/app && $environment $php $arguments 2>&1");
}

function composer(string $arguments, bool $extension = true): string
{
    // An older Composer does not start under the opcache of PHP 8.5.
    $composer = '-d opcache.enable_cli=0 ' . trim(shell_exec('command -v composer'));
    return php("$composer --no-interaction $arguments", $extension);
}

// Small imitations of the old packages: an autoloaded class, and functions in an eagerly loaded file.
put("$root/old/concurrent/composer.json", [
    'name' => 'phaenon/concurrent',
    'version' => '1.0.0',
    'autoload' => ['psr-4' => ['Phaenon\\Concurrent\\' => '']],
]);
put("$root/old/concurrent/Scope.php", 'namespace Phaenon\Concurrent; class Scope {}');
put("$root/old/hooked/composer.json", [
    'name' => 'phasync/hooked',
    'version' => '1.0.0',
    'autoload' => ['files' => ['time.php']],
]);
put("$root/old/hooked/time.php", 'namespace phasync\hooked; function sleep(int $seconds) {}');

$library = ['symlink' => false, 'versions' => ['phaenon/stubs' => '1.0.0']];
put("$root/app/composer.json", ['repositories' => [
    ['type' => 'path', 'url' => "$root/old/*"],
    ['type' => 'path', 'url' => realpath(__DIR__ . '/../../stubs'), 'options' => $library],
    ['packagist.org' => false],
]]);
put("$root/app/app.php", 'require "vendor/autoload.php";
    echo Phaenon\Concurrent\Scope::map([0], phasync\hooked\sleep(...)) === [0] ? "the extension answers" : "?";');

composer('require phaenon/concurrent');
echo 'with phaenon/concurrent: ', php('app.php'), "\n";
composer('require phasync/hooked');
echo 'with phasync/hooked: ', trim(php('app.php')), "\n";

$refusal = composer('require phaenon/stubs:^1', extension: false);
echo 'without the extension: ', str_contains($refusal, 'requires ext-phaenon') ? 'refused' : $refusal, "\n";

composer('require phaenon/stubs:^1 --with-all-dependencies');
$lock = json_decode(file_get_contents("$root/app/composer.lock"));
echo 'installed: ', implode(' ', array_column($lock->packages, 'name')), "\n";
echo 'with phaenon/stubs: ', php('app.php'), "\n";
echo (require "$root/app/vendor/phaenon/stubs/map.php")['fread'], "\n";

// The framework is Debian's, which Composer is told that the application brings.
put("$root/app/composer.json", ['replace' => ['symfony/framework-bundle' => '*'], 'repositories' => [
    ['type' => 'path', 'url' => realpath(__DIR__ . '/../../packages') . '/*', 'options' => ['symlink' => false]],
    ['packagist.org' => false],
]]);
exec("rm -r $root/app/vendor $root/app/composer.lock");
composer("require 'phaenon/symfony:*@dev' 'phaenon/doctrine:*@dev'");
put("$root/app/app.php", '$loader = require "vendor/autoload.php";
    echo basename($loader->findFile(Phaenon\\Symfony\\PhaenonSymfonyBundle::class));');
$lock = json_decode(file_get_contents("$root/app/composer.lock"));
echo 'the bundle: ', implode(' ', array_column($lock->packages, 'name')), ' ', php('app.php'), "\n";
?>
--EXPECTF--
with phaenon/concurrent: the extension answers
with phasync/hooked: Fatal error: Cannot redeclare %Sphasync\hooked\sleep()%s
without the extension: refused
installed: phaenon/stubs
with phaenon/stubs: the extension answers
phasync\hooked\fread
the bundle: phaenon/doctrine phaenon/symfony PhaenonSymfonyBundle.php
