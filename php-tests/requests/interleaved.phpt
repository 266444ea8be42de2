--TEST--
Nothing of one request reaches another, with 500 of them waiting mid-page
--EXTENSIONS--
session
--FILE--
<?php
require __DIR__ . '/../support/request.php';
require __DIR__ . '/../support/http-server.php';

// A socket and a session file each: this stays within the usual limit of 1,024 descriptors.
const REQUESTS = 500;
[$sessions, $uploads] = [scratch_directory(), scratch_directory()];
$address = start_example_server(['session.save_path' => $sessions, 'upload_tmp_dir' => $uploads], __DIR__ . '/pages');

$sockets = $rest = [];
for ($id = 1; $id <= REQUESTS; $id++) {
    $request = http_request(
        "POST /interleaved.php?id=$id&of=" . REQUESTS,
        ["X-Id: $id", "Cookie: id=$id; name$id=session$id"],
        ...multipart(['id' => $id, 'file;f' => "file$id"]),
    );
    // Every request stops in the middle of its upload, too.
    fwrite($sockets[$id] = stream_socket_client($address), substr($request, 0, -14));
    $rest[$id] = substr($request, -14);
}
array_map('fwrite', $sockets, $rest);

$right = 0;
foreach ($sockets as $id => $socket) {
    [$status, $headers, $body] = http_response($socket);
    $got = [$status, array_values(preg_grep('~\d$~', $headers)), $body, file_get_contents("$sessions/sess_session$id")];
    $expected = [
        200,
        ["X-Id: $id", "Set-Cookie: id=$id", 'Content-type: text/html; charset=UTF-8'],
        "$id(before $id,handler $id,$id,$id,$id,$id,$id,$id,session$id,name$id,file$id)",
        'id|' . serialize("$id"),
    ];
    $got === $expected ? $right++ : say($got);
}
say($right, glob("$uploads/*"));
?>
--EXPECT--
500 []
