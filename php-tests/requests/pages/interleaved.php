<?php

// Marks everything that a request owns with its id, and waits until every request has done so.

$id = $_GET['id'];
session_name("name$id");
session_start();
$_SESSION['id'] = $id;
header("X-Id: $id");
setcookie('id', $id);
set_error_handler(fn () => print("handler $id,"));
ob_start(fn ($text) => "$id($text)");
echo "before $id,";

$GLOBALS['arrived'] = ($GLOBALS['arrived'] ?? 0) + 1;
while ($GLOBALS['arrived'] < $_GET['of']) {
    phasync\hooked\usleep(random_int(20000, 200000));
}

trigger_error('mine');
$upload = $_FILES['file']['tmp_name'];
echo implode(',', [
    $_GET['id'], $_POST['id'], $_COOKIE['id'], $_REQUEST['id'], $_SERVER['HTTP_X_ID'], $_SESSION['id'],
    session_id(), session_name(), is_uploaded_file($upload) ? file_get_contents($upload) : 'not mine',
]);
