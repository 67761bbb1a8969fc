# The static binary is timed too where zig can build it.
STATIC_PSTAT := dist/pstat-linux-$(shell uname -m)
BENCH ?=

build/release/bench: $(call objects,release,$(wildcard tests/bench/*.c))
	$(CC) -pthread $(LDFLAGS) -o $@ $^

build/floor: tests/bench/floor/floor.c
	$(ZIG) cc -target $(shell uname -m)-linux-musl -O2 -s -static -o $@ $<

bench: pstat build/release/bench $(if $(shell command -v $(ZIG)),$(STATIC_PSTAT) build/floor)
	@build/release/bench ./pstat $(STATIC_PSTAT) "$(BENCH)"

.PHONY: bench
