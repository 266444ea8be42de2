<?php

isset($_GET['wait']) && usleep(1000 * min(1000, max(0, (int) $_GET['wait'])));
header('Content-Type: text/plain');
echo "Hello, world\n";
