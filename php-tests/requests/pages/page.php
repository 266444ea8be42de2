<?php

// Ordinary pages, chosen by ?page=, that must answer alike under PHP's own server and under sapi().

$dump = static fn (...$values) => print(json_encode($values) . "\n");

switch ($_GET['page']) {
    case 'empty':
        break;
    case 'variables':
        $dump($_GET, $_POST, $_COOKIE, $_REQUEST, $_SERVER['REQUEST_METHOD'], file_get_contents('php://input'));
        break;
    case 'redirect':
        header('Location: /elsewhere', true, (int) ($_GET['status'] ?? 0));
        break;
    case 'status':
        $dump(http_response_code(), header('HTTP/1.1 418 Teapot'));
        break;
    case 'headers':
        header('X-A: 1');
        header('X-A: 2', false);
        header('X-B: 1');
        header('x-b: 2');
        header('X-C: 1');
        header_remove('X-C');
        header('Content-Type: text/plain');
        header('WWW-Authenticate: Basic');
        header_register_callback(fn () => header('X-Count: ' . count(headers_list())));
        $dump(headers_list(), headers_sent());
        break;
    case 'bad-headers':
        ob_start();
        header("X-A: 1\r\nX-B: 2");
        header("X-A: \0");
        header_remove('X-A: 1');
        break;
    case 'late-headers':
        echo 'first';
        header('X-Late: 1');
        setcookie('late', '1');
        $dump(headers_sent($file, $line), $file, $line, session_start());
        break;
    case 'flush':
        flush();
        $dump(headers_sent());
        break;
    case 'cookies':
        setcookie('plain', 'a b;c', ['path' => '/', 'secure' => true, 'samesite' => 'Lax']);
        setrawcookie('raw', 'a%20b');
        setcookie('gone', '');
        break;
    case 'buffers':
        $dump(ob_get_level(), ob_get_status(), ob_list_handlers(), ob_flush(), ob_end_clean(), ob_get_clean());
        ob_start(fn ($text, $phase) => "<$phase:$text>", 8);
        ob_start(fn ($text) => strrev($text));
        echo 'nested';
        ob_flush();
        usleep(100);
        ob_start(null, 0, PHP_OUTPUT_HANDLER_CLEANABLE);
        echo 'dropped';
        ob_clean();
        $dump(ob_get_status(true), ob_get_length(), ob_get_clean(), ob_end_flush());
        break;
    case 'writers':
        printf('%05d', 42);
        var_dump([1.5]);
        print_r(new ArrayObject([1]));
        var_export('x');
        readfile(__FILE__);
        file_put_contents('php://output', str_repeat('long', 50000));
        echo $undefined;
        break;
    case 'gzip':
        ob_start('ob_gzhandler');
        echo str_repeat('squeeze', 100);
        break;
    case 'upload':
        $files = $_FILES;
        array_walk_recursive($files, function (&$value) {
            $value = is_uploaded_file((string) $value) ? 'upload of ' . md5_file($value) : $value;
        });
        $target = tempnam(sys_get_temp_dir(), 'moved');
        $moved = move_uploaded_file($_FILES['one']['tmp_name'] ?? '', $target);
        $dump($_POST, $files, $moved, md5_file($target), move_uploaded_file(__FILE__, $target), unlink($target));
        break;
    case 'session':
        session_start($_GET['options'] ?? []);
        $dump(session_name(), $_SESSION, session_encode(), session_get_cookie_params(), session_status());
        $_SESSION['count'] = ($_SESSION['count'] ?? 0) + 1;
        $_SESSION['object'] ??= $_SESSION['same'] = new stdClass();
        $_SESSION['alias'] = &$_SESSION['count'];
        break;
    case 'session-settings':
        ob_start();
        $dump(session_name('other'), session_cache_limiter('private'), session_set_cookie_params(0, '/app'));
        session_id('chosen');
        $dump(session_start(), session_name('late'), ini_set('session.gc_divisor', '5'), session_status());
        break;
    case 'session-end':
        session_start();
        $dump(session_regenerate_id(true), $_SESSION, session_unset(), session_destroy(), session_destroy());
        break;
    case 'session-in-links':
        session_id('linked' . $_GET['id']);
        @session_start(['use_cookies' => 0, 'use_only_cookies' => 0, 'use_trans_sid' => 1]);
        output_add_rewrite_var("key$_GET[id]", 'value');
        echo '<a href="next.php">', @constant('SID'), '</a>';
        break;
}
