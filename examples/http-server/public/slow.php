<?php

header('Content-Type: text/plain');
header('X-Content-Type-Options: nosniff');
for ($second = 3; $second > 0; $second--) {
    echo "$second...\n";
    flush();
    sleep(1);
}
echo "Done\n";
