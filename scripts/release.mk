# Binaries for other machines, cross-built with zig, and the source package.

DIST_TARGETS := linux-x86_64 linux-aarch64 macos-arm64 macos-x86_64
linux-x86_64_TRIPLE := x86_64-linux-musl
linux-aarch64_TRIPLE := aarch64-linux-musl
macos-arm64_TRIPLE := aarch64-macos
macos-x86_64_TRIPLE := x86_64-macos

JANSSON_SRC ?= build/dist/jansson-source
DIST_FLAGS := -O2 -DNDEBUG -fstack-protector-strong -ffunction-sections -fdata-sections
DIST_linux_LINK := -static -s -Wl,--gc-sections,-z,relro,-z,now,-z,noexecstack \
	-Wl,-wrap,malloc,-wrap,calloc,-wrap,realloc,-wrap,free,-wrap,pthread_create \
	$(wildcard src/os/linux/static/*.c)
DIST_darwin_LINK := -s -Wl,-dead_strip
system_of = $(if $(findstring linux,$(1)),linux,darwin)

build/dist/jansson-source:
	scripts/fetch-jansson $@

build/dist/%/lib/libjansson.a: | $(JANSSON_SRC)
	ZIG="$(ZIG)" scripts/cross-jansson "$(JANSSON_SRC)" $($*_TRIPLE) build/dist/$* $(DIST_FLAGS)

dist/pstat-%: build/dist/%/lib/libjansson.a pstat.c $(shell find src -type f) scripts/release.mk
	@mkdir -p dist
	$(ZIG) cc -target $($*_TRIPLE) $(LANGUAGE) $($(call system_of,$*)_FLAGS) $(WARNINGS) \
		$(DIST_FLAGS) -isystem build/dist/$*/include $(DIST_$(call system_of,$*)_LINK) -o $@ \
		pstat.c $(SHARED_SOURCES) $($(call system_of,$*)_SOURCES) $<

dist: $(addprefix dist/pstat-,$(DIST_TARGETS))
	cd dist && if command -v sha256sum >/dev/null; then sha256sum $(^F); \
		else shasum -a 256 $(^F); fi >SHA256SUMS

tarball:
	@mkdir -p dist
	git archive --format=tar.gz --prefix=pstat-$(VERSION)/ -o dist/pstat-$(VERSION).tar.gz HEAD

.PHONY: dist tarball test-package
.PRECIOUS: build/dist/%/lib/libjansson.a

test-package: tarball
	tests/package dist/pstat-$(VERSION).tar.gz
