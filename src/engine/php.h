/* The PHP headers from which build.rs generates `engine::ffi`. */
#include <php.h>
#include <SAPI.h>
#include <php_main.h>
#include <php_network.h>
#include <rfc1867.h>
#include <zend_attributes.h>
#include <zend_builtin_functions.h>
#include <zend_closures.h>
#include <zend_exceptions.h>
#include <zend_extensions.h>
#include <zend_fibers.h>
#include <zend_generators.h>
#include <zend_interfaces.h>
#include <zend_observer.h>
#include <ext/json/php_json.h>
#include <ext/pcre/php_pcre.h>
#include <ext/session/php_session.h>
#include <ext/spl/spl_directory.h>
#include <ext/spl/spl_exceptions.h>
#include <ext/standard/basic_functions.h>
#include <ext/standard/file.h>
#if __has_include(<ext/pdo/php_pdo_driver.h>)
#include <ext/pdo/php_pdo_driver.h>
#endif
#if __has_include(<ext/mysqlnd/mysqlnd.h>)
#include <ext/mysqlnd/mysqlnd.h>
#endif
#include <resolv.h>
