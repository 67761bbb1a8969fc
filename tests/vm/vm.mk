# Other kernels and other machines, under QEMU's software emulation. These need x86-64 Debian.

build/vm/kernel/vmlinuz:
	tests/vm/fetch-kernel $(@D)

test-vm: build/vm/kernel/vmlinuz dist/pstat-linux-x86_64 build/release/program-tests
	tests/vm/boot build/vm dist/pstat-linux-x86_64 build/release/program-tests $(TEST_ARGS)

# Only the main figures: the emulator's own threads and calls are the host's, not aarch64's.
test-aarch64: dist/pstat-linux-aarch64 build/release/program-tests
	printf '#!/bin/sh\nexec qemu-aarch64 "%s" "$$@"\n' "$(CURDIR)/$<" >build/pstat-aarch64
	chmod +x build/pstat-aarch64
	PSTAT=build/pstat-aarch64 build/release/program-tests $(RUN_TESTS) --filter 'figures/*'

test-static: dist/pstat-linux-x86_64 build/release/program-tests
	PSTAT=$< PSTAT_STATIC=$(CURDIR)/$< build/release/program-tests $(RUN_TESTS)

.PHONY: test-vm test-aarch64 test-static
