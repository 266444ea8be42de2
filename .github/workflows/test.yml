name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: PHP ${{ matrix.php }} ${{ matrix.build == 'zts' && 'ZTS' || 'NTS' }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        php: ['8.2', '8.3', '8.4', '8.5']
        build: [cli, zts]
    container:
      image: php:${{ matrix.php }}-${{ matrix.build }}-bookworm
      # Without an init process, orphans stay zombies, and the tests look for those.
      options: --init
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: clippy, rustfmt
      - name: Build the PHP extensions that the tests use
        run: |
          # The image bars Debian's PHP packages, but the linter and the tested libraries come from them.
          rm /etc/apt/preferences.d/no-debian-php
          apt-get update
          apt-get install -y --no-install-recommends git libpq-dev unzip
          docker-php-ext-install -j"$(nproc)" mysqli pcntl pdo_mysql pdo_pgsql pgsql sockets
          yes '' | pecl install redis xdebug
      - run: make test
      - run: make test-jit
      - run: make test-xdebug
      - name: Test again with real amp and phasync
        run: |
          /usr/bin/php /usr/bin/composer install --no-interaction --prefer-source
          AMP_AUTOLOAD=$PWD/vendor/autoload.php PHASYNC_AUTOLOAD=$PWD/vendor/autoload.php make phpt

  # Debian's PHP brings FPM. This job also takes the path of a fresh machine.
  debian:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: rust:bookworm
      options: --init
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      - run: make demo
      - run: make test
      - run: make test-valgrind TESTS="$(xargs <.ci/valgrind-tests)"
      - name: Install as PIE does
        working-directory: pie
        run: phpize && ./configure && make && make install && php -d extension=phaenon ../examples/demo.php
