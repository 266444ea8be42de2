//! Generates the bindings and the version cfgs for the PHP that `PHP_CONFIG` names.

use std::{env, path::PathBuf, process::Command};

fn php_config(option: &str) -> String {
    let program = env::var("PHP_CONFIG").unwrap_or_else(|_| "php-config".into());
    let output = Command::new(&program)
        .arg(option)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program} (set PHP_CONFIG): {error}"));
    String::from_utf8_lossy(&output.stdout).trim().into()
}

fn main() {
    println!("cargo::rerun-if-env-changed=PHP_CONFIG");
    println!("cargo::rustc-check-cfg=cfg(php83, php84, php85)");
    // Patched imports and worker threads point into this library for as long as the process lives.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");

    let version: u32 = php_config("--vernum").parse().expect("a PHP version");
    assert!((80200..80600).contains(&version), "Phaenon supports PHP 8.2 to 8.5, not {}", php_config("--version"));
    for minor in (3..=5).filter(|minor| version >= 80000 + minor * 100) {
        println!("cargo::rustc-cfg=php8{minor}");
    }

    let bindings = bindgen::builder()
        .header("src/engine/php.h")
        .clang_arg("-D_GNU_SOURCE")
        .clang_args(php_config("--includes").split_whitespace())
        .clang_arg(format!("-idirafter{}/include", php_config("--prefix")))
        .allowlist_file(format!("{}/.*", php_config("--include-dir")))
        .allowlist_type("__res_state")
        // PHP 8.5 may declare opcode handlers with a calling convention that Rust lacks.
        .override_abi(bindgen::Abi::C, "zend_vm_opcode_handler_t")
        // A macro of the same name hides one of its values.
        .constified_enum_module("sapi_header_op_enum")
        .prepend_enum_name(false)
        .layout_tests(false)
        .generate_comments(false)
        .derive_debug(false)
        .wrap_unsafe_ops(true)
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new()))
        .generate()
        .expect("the PHP headers should parse")
        .to_string();
    for (symbol, cfg) in [
        ("executor_globals_offset", "php_zts"),
        ("zend_fiber_stack_limit", "php_stack_limit"),
        ("st_mysqlnd_connection_data", "php_mysqlnd"),
        ("pdo_dbh_object_t", "php_pdo"),
        ("current_line_len", "php_bare_line"),
        ("zend_handle_delayed_oom", "php_delayed_oom"),
    ] {
        println!("cargo::rustc-check-cfg=cfg({cfg})");
        if bindings.contains(symbol) {
            println!("cargo::rustc-cfg={cfg}");
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("php.rs"), bindings).expect("OUT_DIR should be writable");
}
