# Works with GNU make 3.81. Nothing here installs packages: scripts/run and scripts/test do.

VERSION := 0.2.0
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
PKG_CONFIG ?= pkg-config
ZIG ?= zig
CFLAGS ?= -O2 -g

# A packager's CPPFLAGS, CFLAGS and LDFLAGS come last, and so win.
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wvla \
	-Wmissing-prototypes -Wwrite-strings -Wno-missing-field-initializers
JANSSON_CFLAGS := $(shell $(PKG_CONFIG) --cflags jansson 2>/dev/null)
JANSSON_LIBS := $(shell $(PKG_CONFIG) --libs jansson 2>/dev/null || echo -ljansson)
FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS))$(filter -O0,$(CFLAGS)),,\
	$(if $(filter -O%,$(CFLAGS)),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
HARDENING := -fstack-protector-strong -fPIE
LANGUAGE := -std=gnu11 -iquote src -DPSTAT_VERSION='"$(VERSION)"'

linux_FLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DUTF8_LOCALE='"C.UTF-8"'
linux_LINK := -pie -Wl,-z,relro,-z,now,-z,noexecstack
darwin_FLAGS := -DUTF8_LOCALE='"en_US.UTF-8"'
OS := $(if $(filter Darwin,$(shell uname -s)),darwin,linux)

SHARED_SOURCES := $(wildcard src/*.c src/fields/*.c src/os/*.c src/output/*.c src/findings/*.c \
	src/compare/*.c)
linux_SOURCES := $(wildcard src/os/linux/*.c)
darwin_SOURCES := $(wildcard src/os/darwin/*.c)
LIBRARY_SOURCES := $(SHARED_SOURCES) $($(OS)_SOURCES)

COMPILE = $(CC) $(LANGUAGE) $($(OS)_FLAGS) $(JANSSON_CFLAGS) $(WARNINGS) -pthread -MMD -MP
objects = $(patsubst %.c,build/$(1)/%.o,$(2))

pstat: $(call objects,release,pstat.c $(LIBRARY_SOURCES))
	$(CC) $($(OS)_LINK) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(JANSSON_LIBS) $(LDLIBS)

build/release/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(HARDENING) $(FORTIFY) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

put = mkdir -p "$(DESTDIR)$(3)" && install -m $(1) $(2) "$(DESTDIR)$(3)/$(4)"

install: pstat
	$(call put,755,pstat,$(BINDIR),pstat)
	$(call put,644,man/pstat.1,$(MANDIR)/man1,pstat.1)
	$(call put,644,scripts/completions/pstat.bash,$(DATADIR)/bash-completion/completions,pstat)
	$(call put,644,scripts/completions/pstat.zsh,$(DATADIR)/zsh/site-functions,_pstat)
	$(call put,644,scripts/completions/pstat.fish,$(DATADIR)/fish/vendor_completions.d,pstat.fish)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/pstat" "$(DESTDIR)$(MANDIR)/man1/pstat.1" \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/pstat" \
		"$(DESTDIR)$(DATADIR)/zsh/site-functions/_pstat" \
		"$(DESTDIR)$(DATADIR)/fish/vendor_completions.d/pstat.fish"

man: pstat
	scripts/update-man ./pstat man/pstat.1 >build/pstat.1 && cp build/pstat.1 man/pstat.1

clean:
	rm -rf build dist pstat

include tests/tests.mk scripts/release.mk scripts/lint.mk
-include $(shell find build -name '*.d' ! -path 'build/dist/*' 2>/dev/null)

.PHONY: install uninstall man clean
.DELETE_ON_ERROR:
