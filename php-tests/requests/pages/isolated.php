<?php

// Pages, chosen by ?page=, that must answer alike under php-cgi and as isolated requests.

$dump = static fn (...$values) => print(json_encode($values) . "\n");
// Inside a case, an arrow function that exits sends phpcs into an endless loop.
$exit = static function (string $text): void {
    exit($text);
};
$settings = static fn () => [ini_get('precision'), date('e'), setlocale(LC_TIME, 0), basename(getcwd())];

switch ($_GET['page']) {
    case 'redirect':
        header('Location: /');
        exit;
    case 'die':
        ob_start(fn ($text) => strtoupper($text));
        register_shutdown_function(fn () => print(' last'));
        try {
            die('bye');
        } finally {
            echo 'never';
        }
        break;
    case 'task-exits':
        http_response_code(202);
        Phaenon\Concurrent\Scope::map([0.001, 60], fn ($seconds) => [usleep($seconds * 1e6), $exit('task')]);
        break;
    case 'shutdown':
        register_shutdown_function(fn ($text) => [print($text), register_shutdown_function($dump, 'added')], 'one ');
        register_shutdown_function(fn () => header('X-Late: 1'));
        ob_start();
        break;
    case 'shutdown-exits':
        register_shutdown_function($exit, 'first');
        register_shutdown_function(fn () => print('never'));
        break;
    case 'handled':
        set_exception_handler(fn ($error) => [http_response_code(503), print($error->getMessage())]);
        register_shutdown_function(fn () => $dump(error_get_last()));
        throw new Exception('handled');
    case 'uncaught':
        register_shutdown_function(fn () => $dump(error_get_last()['type']));
        throw new Exception('uncaught');
    case 'change':
        $dump(ini_set('precision', '3'), date_default_timezone_set('Asia/Tokyo'), setlocale(LC_TIME, 'C.UTF-8'));
        chdir('..');
        usleep(1000);
        $dump($settings(), "" . 1 / 3);
        break;
    case 'settings':
        $dump($settings(), set_exception_handler(null));
        break;
    case 'time-limit':
        register_shutdown_function(fn () => $dump(error_get_last()['message'], connection_status()));
        for (set_time_limit(1); true;) {
        }
        break;
    case 'input':
        $names = ['SERVER_NAME', 'PHP_AUTH_USER', 'PHP_AUTH_PW', 'CONTENT_LENGTH'];
        $dump(array_map(fn ($name) => $_SERVER[$name] ?? null, $names), getallheaders()['X-Number'] ?? null);
        $dump(filter_input(INPUT_GET, 'n', FILTER_VALIDATE_INT), filter_input(INPUT_POST, 'p'), $_POST);
        break;
    case 'fatal':
        register_shutdown_function(function (): void {
            echo 'sorry';
            throw new Exception();
        });
        eval('class Twice {} class Twice {}');
}
