<?php

// The constant table for phasync-babel, which replaces each read of a constant with a call.

return [
    'PHP_SAPI' => 'phasync\hooked\php_sapi',
];
