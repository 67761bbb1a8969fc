# The static binary is timed too where zig can build it.
STATIC_PSTAT := dist/pstat-linux-$(shell uname -m)
BENCH ?=

build/release/bench: $(call objects,release,$(wildcard tests/bench/*.c))
	$(CC) -pthread $(LDFLAGS) -o $@ $^

build/floor: tests/bench/floor/floor.c
	$(ZIG) cc -target $(shell uname -m)-linux-musl -O2 -s -static -o $@ $<

# Installed, as users and the peers have it: a file fresh from the linker is slower to map.
build/installed/%: %
	@mkdir -p $(@D)
	install $< $@

TIMED := build/installed/pstat build/installed/$(STATIC_PSTAT)

bench: build/release/bench $(if $(shell command -v $(ZIG)),$(TIMED) build/installed/build/floor,\
		$(firstword $(TIMED)))
	@build/release/bench $(TIMED) "$(BENCH)"

.PHONY: bench
