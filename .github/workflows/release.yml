name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        php: ['8.2', '8.3', '8.4', '8.5']
        build: [cli, zts]
    runs-on: ubuntu-latest
    # An archive needs at least the glibc that it was built with.
    container: php:${{ matrix.php }}-${{ matrix.build }}-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: make dist
      - name: Run the demo from the archive
        run: |
          mkdir /tmp/unpacked
          tar -C /tmp/unpacked --strip-components=1 -xzf dist/*.tar.gz
          cd /tmp/unpacked
          php -n -d extension=./phaenon.so examples/demo.php
      - uses: actions/upload-artifact@v4
        with:
          name: php${{ matrix.php }}-${{ matrix.build }}
          path: dist/*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
