# Every target takes PHP_CONFIG=/path/to/php-config. The PHPT targets take TESTS=<files or folders>.
PHP_CONFIG ?= php-config
MAGO ?= mago
TESTS ?= php-tests
JOBS ?= $(shell nproc)
# `debug` builds in seconds, and checks the invariants of the unsafe code.
PROFILE ?= release
MAKEFLAGS += --no-print-directory

# All lazy: on a fresh machine there is no php-config until the packages are installed.
php_config = $(shell command -v $(PHP_CONFIG))
php_binary = $(shell $(PHP_CONFIG) --php-binary)
php_beside = $(dir $(php_config))php
php = $(shell [ $(php_beside) -ef $(php_binary) ] && echo $(php_beside) || echo $(php_binary))
flavour = $(shell $(php) -n -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION, PHP_ZTS ? "-zts" : "";')
target = $(CURDIR)/target/$(flavour)
extension = $(target)/$(PROFILE)/libphaenon.so
extension_dir = $(INSTALL_ROOT)$(shell $(PHP_CONFIG) --extension-dir)
sudo = $(if $(INSTALL_ROOT),,$(shell [ -w $(extension_dir) ] || command -v sudo))
version = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
cargo = PHP_CONFIG=$(php_config) PHP=$(php) CARGO_TARGET_DIR=$(target) cargo
phpt = PHP_CONFIG=$(php_config) tools/phpt $(extension) -j$(JOBS)

.PHONY: build ext-path install dist demo bench bench-http bench-dashboard bench-workers stubs table test lint types cargo-test phpt test-jit test-xdebug test-valgrind
.NOTPARALLEL:

build: packages-build
	@$(cargo) build --profile $(PROFILE:debug=dev) $(cargo_flags)

ext-path: cargo_flags = --quiet
ext-path: build
	@echo $(extension)

# `install` replaces the file instead of writing into it, so running workers keep the old one.
install: build
	$(sudo) install -D -m 644 $(extension) $(extension_dir)/phaenon.so
	@echo 'Now add extension=phaenon to your php.ini (`$(php) --ini` says where it is).'

dist: archive = phaenon-$(version)-php$(flavour)-linux-$(shell uname -m)
dist: build
	rm -rf dist/$(archive)
	mkdir -p dist/$(archive)
	strip --strip-debug -o dist/$(archive)/phaenon.so $(extension)
	cp -r LICENSE CHANGELOG.md docs examples stubs $(wildcard README.md) dist/$(archive)
	tar -C dist --owner=0 --group=0 --remove-files -czf dist/$(archive).tar.gz $(archive)

# Regenerates stubs/map.php and stubs/hooked.php from the catalog.
stubs: build
	$(php) -n -d extension=$(extension) tools/generate-stubs.php

# Adds what this PHP has to the table in docs/plain-calls.md.
table: build
	@PHP_CONFIG=$(php_config) tools/phpt $(extension) --script tools/generate-table.php

demo: build
	@$(php) -n -d extension=$(extension) examples/demo.php

# Compares with the peers that SWOOLE_SO and AMP_AUTOLOAD name. docs/performance.md has the method.
bench: packages-bench build
	@PHAENON_SO=$(extension) benches/compare $(php)

bench-http: packages-bench build
	@PHAENON_SO=$(extension) benches/http $(php)

bench-dashboard: packages-test build
	@PHP_CONFIG=$(php_config) tools/phpt $(extension) --script benches/dashboard.php

bench-workers: packages-test build
	@PHP_CONFIG=$(php_config) tools/phpt $(extension) --script benches/workers.php

test: packages-lint packages-test build
	@tools/tally '$(MAKE) lint' '$(MAKE) cargo-test' '$(phpt) $(TESTS)'

lint: packages-build packages-lint
	cargo fmt --check
	@$(cargo) clippy --all-targets -- -D warnings
	phpcs

# LIBRARIES is FOLDER/usr/share, after `tools/newest-libraries FOLDER`.
types:
	@test -d '$(LIBRARIES)/php/Revolt' || { echo 'Set LIBRARIES to the newest libraries: see docs/installing.md.' >&2; exit 1; }
	@mkdir -p target && ln -sfn '$(abspath $(LIBRARIES))' target/libraries
	MAGO_LOG=warn $(MAGO) analyze

cargo-test: packages-build
	@$(cargo) test

phpt: packages-test build
	@tools/tally '$(phpt) $(TESTS)'

test-jit test-xdebug test-valgrind: test-%: packages-test build
	@tools/tally 'VARIANT=$* $(phpt) $(TESTS)'

packages-%:
	@PHP_CONFIG=$(PHP_CONFIG) tools/packages $*
