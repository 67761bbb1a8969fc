# `make fuzz` runs each target under libFuzzer; `make fuzz-NAME` runs one. An input that finds a
# fault is written to build/fuzz/; once that is fixed, keep it in tests/fuzz/inputs/NAME/, which
# `make test` replays.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 120
FUZZ_TARGETS := $(notdir $(wildcard tests/fuzz/inputs/*))
FUZZ_SOURCES := $(filter-out %/replay.c %/libfuzzer.c,$(wildcard tests/fuzz/*.c)) \
	tests/support/terminal.c src/os/darwin/procargs.c \
	$(filter-out %/cgroup_mounts.c,$(LIBRARY_SOURCES))
FUZZ_LINK = -pthread $(SANITIZE) -Wl,--wrap=read_file,--wrap=clock_sleep_until -o $@ $^ \
	$(JANSSON_LIBS)

build/fuzz/%.o: CC := $(FUZZ_CC)
build/fuzz/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -iquote tests $(SANITIZE) -fsanitize=fuzzer-no-link,float-cast-overflow -c -o $@ $<

build/fuzz/fuzzer: $(call objects,fuzz,$(FUZZ_SOURCES) tests/fuzz/libfuzzer.c)
	$(FUZZ_CC) -fsanitize=fuzzer $(FUZZ_LINK)

build/sanitized/replay: $(call objects,sanitized,$(FUZZ_SOURCES) tests/fuzz/replay.c)
	$(CC) $(FUZZ_LINK)

fuzz: $(addprefix fuzz-,$(FUZZ_TARGETS))

fuzz-%: build/fuzz/fuzzer
	@mkdir -p build/fuzz/corpus/$*
	FUZZ_TARGET=$* $< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -close_fd_mask=2 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=build/fuzz/$*- \
		build/fuzz/corpus/$* tests/fuzz/inputs/$*

ifeq ($(OS),linux)
test-sanitized: test-fuzz-inputs
endif

test-fuzz-inputs: build/sanitized/replay
	@$< tests/fuzz/inputs/*/* 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@tail -n 1 $<.log

.PHONY: fuzz test-fuzz-inputs
