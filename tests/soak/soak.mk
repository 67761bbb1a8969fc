# `make soak` reads processes that never hold still, in a PID namespace of its own. It needs
# Linux 5.5, and root or user namespaces. SOAK_PROGRAM=build/sanitized/pstat also finds leaks.

SOAK_SNAPSHOTS ?= 100000
SOAK_PROGRAM ?= pstat

build/release/soak: $(call objects,release,$(filter-out %/ghost.c,$(wildcard tests/soak/*.c)) \
		tests/support/terminal.c)
	$(CC) $(LDFLAGS) -o $@ $^ $(JANSSON_LIBS)

build/release/ghost: build/release/tests/soak/ghost.o
	$(CC) -pthread $(LDFLAGS) -o $@ $^

soak: $(SOAK_PROGRAM) build/release/soak build/release/ghost
	build/release/soak $(SOAK_PROGRAM) build/release/ghost $(SOAK_SNAPSHOTS)

.PHONY: soak
