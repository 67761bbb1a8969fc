# Suites: tests/unit links the code itself; tests/cli (any system) and tests/linux run the program
# on real processes; tests/darwin runs it on the simulator.

CRITERION_CFLAGS = $(shell $(PKG_CONFIG) --cflags criterion 2>/dev/null)
CRITERION_LIBS = $(shell $(PKG_CONFIG) --libs criterion 2>/dev/null || echo -lcriterion)
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all \
	-DPSTAT_EXACT_ALLOCATIONS
TEST_FLAGS = -iquote tests $(CRITERION_CFLAGS)
# One at a time: many tests measure what a process does with a CPU.
TEST_ARGS ?=
RUN_TESTS = --jobs 1 $(TEST_ARGS)

SUPPORT_SOURCES := $(wildcard tests/support/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c) $(SUPPORT_SOURCES) \
	$(sort $(LIBRARY_SOURCES) src/os/darwin/procargs.c)
PROGRAM_TEST_SOURCES := $(wildcard tests/cli/*.c) $(SUPPORT_SOURCES) \
	$(if $(filter linux,$(OS)),$(wildcard tests/linux/*.c))
LINK_TESTS = $(CC) -pthread $(LDFLAGS) -o $@ $^ $(CRITERION_LIBS) $(JANSSON_LIBS) -lm

# Not a rule of its own: make 3.81 takes the first pattern that matches, not the closest.
build/release/tests/%.o: COMPILE += $(TEST_FLAGS)

build/sanitized/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_FLAGS) $(SANITIZE) -c -o $@ $<

build/sanitized/pstat: $(call objects,sanitized,pstat.c $(LIBRARY_SOURCES))
	$(CC) -pthread $(SANITIZE) -o $@ $^ $(JANSSON_LIBS)

build/release/unit-tests: $(call objects,release,$(UNIT_SOURCES))
	$(LINK_TESTS)

build/sanitized/unit-tests: $(call objects,sanitized,$(UNIT_SOURCES))
	$(LINK_TESTS) $(SANITIZE)

build/release/program-tests: $(call objects,release,$(PROGRAM_TEST_SOURCES))
	$(LINK_TESTS)

build/release/darwin-tests: $(call objects,release,$(wildcard tests/darwin/*.c) $(SUPPORT_SOURCES))
	$(LINK_TESTS)

# The macOS backend, built for Linux against the Apple headers that come with zig.
APPLE_HEADERS = $(shell $(ZIG) env 2>/dev/null | \
	sed -n 's/.*lib_dir[^/]*\(\/[^"]*\)".*/\1\/libc\/include\/any-macos-any/p')
APPLE_FLAGS = -nostdinc -isystem $(APPLE_HEADERS) -isystem $(shell $(CC) -print-file-name=include) \
	-U__linux__ -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=0 -D__APPLE__ -D__MACH__ -D__APPLE_CC__=6000 \
	-D__LITTLE_ENDIAN__ -D__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__=130000 \
	-D__ENVIRONMENT_OS_VERSION_MIN_REQUIRED__=130000 \
	-Ddlsym=sim_dlsym -Dgetsid=sim_getsid -Dsysctl=sim_sysctl
APPLE_SOURCES := $(darwin_SOURCES) $(filter-out %/host.c,$(wildcard tests/darwin_sim/*.c))

build/sim/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(APPLE_FLAGS) $(WARNINGS) $(SANITIZE) -MMD -MP -c -o $@ $<

build/sim/pstat: $(call objects,sim,$(APPLE_SOURCES)) \
		$(call objects,sanitized,pstat.c $(SHARED_SOURCES) tests/darwin_sim/host.c)
	$(CC) -pthread $(SANITIZE) -o $@ $^ $(JANSSON_LIBS)

sim: build/sim/pstat

test-plain: pstat build/release/unit-tests build/release/program-tests
	build/release/unit-tests $(RUN_TESTS)
	PSTAT=./pstat build/release/program-tests $(RUN_TESTS)

test-sanitized: build/sanitized/pstat build/sanitized/unit-tests build/release/program-tests
	build/sanitized/unit-tests $(RUN_TESTS)
	PSTAT=build/sanitized/pstat build/release/program-tests $(RUN_TESTS)

test-sim: build/sim/pstat build/release/darwin-tests
	PSTAT=build/sim/pstat build/release/darwin-tests $(RUN_TESTS)

CAN_SANITIZE = mkdir -p build && echo 'int main(void) { return 0; }' | \
	$(CC) $(SANITIZE) -x c -o build/sanitizer-probe - 2>/dev/null && build/sanitizer-probe
CAN_SIMULATE = [ $(OS) = linux ] && [ -d "$(APPLE_HEADERS)" ]

# All that `make test` will run, for building in parallel beforehand.
test-programs: pstat build/release/unit-tests build/release/program-tests
	@if $(CAN_SANITIZE); then \
		$(MAKE) build/sanitized/pstat build/sanitized/unit-tests && \
		if $(CAN_SIMULATE); then $(MAKE) sim build/release/darwin-tests; fi; \
	fi

# With REQUIRE_ALL=1 a skipped suite is a failure.
test: test-plain
	@if ! { $(CAN_SANITIZE); }; then \
		echo "SKIPPED: the sanitized and macOS simulator suites ($(CC) has no ASan and UBSan)"; \
		[ -z "$(REQUIRE_ALL)" ]; \
	elif $(CAN_SIMULATE); then \
		$(MAKE) test-sanitized && $(MAKE) test-sim; \
	else \
		$(MAKE) test-sanitized && \
		echo "SKIPPED: the macOS simulator suites (they need Linux and zig; set ZIG)" && \
		[ -z "$(REQUIRE_ALL)" ]; \
	fi

include tests/fuzz/fuzz.mk tests/vm/vm.mk tests/soak/soak.mk tests/bench/bench.mk

.PHONY: sim test test-programs test-plain test-sanitized test-sim
