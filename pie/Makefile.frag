
# Real prerequisites, so that `sudo make install` does not run cargo as root.
$(phplibdir)/phaenon.so: Makefile $(shell find $(addprefix $(top_srcdir)/../,src build.rs Cargo.toml Cargo.lock) -type f)
	PHP_CONFIG=$(PHP_CONFIG) PHP=$(PHP_EXECUTABLE) $(CARGO) build --release --locked \
		--manifest-path $(top_srcdir)/../Cargo.toml --target-dir $(top_builddir)/target
	install -D $(top_builddir)/target/release/libphaenon.so $@
