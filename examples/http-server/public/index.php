<?php

session_start();
$visits = $_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
$upload = $_FILES['file'] ?? null;
?>
<!doctype html>
<title>Phaenon</title>
<p>This is your visit number <?= $visits ?>, served by <?= php_sapi_name() ?> in process <?= getmypid() ?>.
<?php if (($upload['error'] ?? null) === UPLOAD_ERR_OK) : ?>
    <p><?= htmlspecialchars($upload['name']) ?> has the SHA-1 hash <?= sha1_file($upload['tmp_name']) ?>.
<?php endif ?>
<form method="post" enctype="multipart/form-data"><input type="file" name="file"> <button>Hash it</button></form>
<p><a href="slow.php">A slow page</a> holds up no other.
