dnl Cargo does the build. This gives it the shape that phpize and PIE expect: modules/phaenon.so.

AC_PATH_PROG([CARGO], [cargo])
AS_IF([test -z "$CARGO"], [AC_MSG_ERROR([cargo not found. Install stable Rust: https://rustup.rs])])

PHP_CONFIG=$(command -v "$PHP_CONFIG")
PHP_MODULES='$(phplibdir)/phaenon.so'
PHP_SUBST([CARGO])
PHP_SUBST([PHP_CONFIG])
PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/Makefile.frag], [$abs_srcdir], [.])
