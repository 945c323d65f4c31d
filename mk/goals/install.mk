# `make install PREFIX=DIR` and `make dist`. docs/installing.md says what goes where.
PREFIX ?= /usr/local
INTO = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
VERSION := $(shell sed -n 's/.*kVersion = "\(.*\)";/\1/p' base/version.h)
HEADERS := $(call files,$(filter-out cpu cuda,$(LAYERS)),*.h)
fill_in = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@FLAGS@|$(strip $(LIBRARY_FLAGS))|' \
              -e 's|@LINKS@|$(strip $(LIBRARY_LINKS))|' mk/package/$1.in

# Losses, networks and commands register themselves and nothing refers to them, so a linker would
# drop them from an ordinary archive. Joined into one object, they all come or none does.
$(BUILD)/libunseen.a: $(BUILD)/apps/main.o $(OBJECTS)
	@echo '  archive $@'
	@$(LD) -r $(OBJECTS) -o $(BUILD)/unseen.o
	@rm -f $@ && $(AR) rcs $@ $< $(BUILD)/unseen.o

.PHONY: install dist test-install test-dist
install: all $(BUILD)/libunseen.a
	@install -D -t '$(INTO)/bin' $(BIN)/unseen
	@install -D -m 644 -t '$(INTO)/lib' $(BUILD)/libunseen.a
	@install -D -m 644 -t '$(INTO)/share/doc/unseen' LICENSE $(wildcard *.md)
	@install -D -m 644 -t '$(INTO)/share/doc/unseen/docs' $(wildcard docs/*.md)
	@install -D -m 644 -t '$(INTO)/share/doc/unseen/examples/plugin' $(wildcard examples/plugin/*.*)
	@for header in $(HEADERS); do install -D -m 644 $$header '$(INTO)'/include/unseen/$$header || exit; done
	@$(call fill_in,unseen.pc) | install -D -m 644 /dev/stdin '$(INTO)/lib/pkgconfig/unseen.pc'
	@$(foreach file,UnseenConfig.cmake UnseenConfigVersion.cmake,$(call fill_in,$(file)) \
	  | install -D -m 644 /dev/stdin '$(INTO)/lib/cmake/Unseen/$(file)' &&) true
	@echo 'Installed $(INTO)/bin/unseen'

dist:
	@git diff --quiet HEAD || echo 'The tarball holds the last commit, without your changes since.' >&2
	@mkdir -p build && git archive --prefix=unseen-$(VERSION)/ -o build/unseen-$(VERSION).tar.gz HEAD
	@echo build/unseen-$(VERSION).tar.gz

# With the objects that are already built. It needs CMake.
test-install: all $(BUILD)/libunseen.a
	@rm -rf $(BUILD)/installed && $(MAKE) -s install DESTDIR= PREFIX=$(BUILD)/installed
	@CXX='$(CXX)' tests/install/use.sh $(BUILD)/installed

# A whole build of its own, from the tarball.
test-dist: dist
	@CXX='$(CXX)' tests/install/from-tarball.sh build/unseen-$(VERSION).tar.gz
