# Checks of the code that do not run it.

C_FILES = pstat.c $(shell find src tests -name '*.[ch]')
LINUX_C_FILES = $(filter-out $(APPLE_SOURCES),$(filter %.c,$(C_FILES)))
SHELL_FILES = .ci/run scripts/packages.sh scripts/completions/pstat.bash \
	$(shell grep -rl '^\#!/bin/sh' scripts tests --exclude='*.[ch]')
LINT_FLAGS = $(LANGUAGE) $(linux_FLAGS) $(JANSSON_CFLAGS) $(WARNINGS)
STRICT := -Wpedantic -Wundef -Wcast-qual -Wdouble-promotion -Werror -fsyntax-only

lint: lint-format lint-types lint-docs $(addprefix build/tidy/,$(LINUX_C_FILES) $(APPLE_SOURCES))
	shellcheck -x $(SHELL_FILES)

lint-format:
	clang-format --dry-run -Werror $(C_FILES)

# The source alone: for Linux with both compilers, and for macOS against Apple's headers.
lint-types:
	gcc $(LINT_FLAGS) $(STRICT) pstat.c $(SHARED_SOURCES) $(linux_SOURCES) src/os/linux/static/*.c
	clang $(LINT_FLAGS) $(STRICT) pstat.c $(SHARED_SOURCES) $(linux_SOURCES) src/os/linux/static/*.c
	clang -target arm64-apple-macos13 -nostdlibinc -isystem $(APPLE_HEADERS) -idirafter /usr/include \
		$(LANGUAGE) $(darwin_FLAGS) $(WARNINGS) $(STRICT) pstat.c $(SHARED_SOURCES) $(darwin_SOURCES)

lint-docs: pstat
	mandoc -Tlint man/pstat.1
	@scripts/update-man ./pstat man/pstat.1 | diff man/pstat.1 - || \
		{ echo "man/pstat.1 is stale: run make man"; exit 1; }

tidy_flags = $(if $(filter $(1),$(APPLE_SOURCES)),\
	$(LANGUAGE) -target x86_64-apple-macos13 -nostdlibinc -isystem $(APPLE_HEADERS),\
	$(LINT_FLAGS) $(TEST_FLAGS))

build/tidy/%.c: %.c .clang-tidy tests/.clang-tidy $(shell find src tests -name '*.h' -o -name '*.def')
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(call tidy_flags,$<) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

.PHONY: lint lint-format lint-types lint-docs
