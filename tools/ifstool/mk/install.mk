# SPDX-License-Identifier: GPL-2.0-only
#
#   make man                                    the man pages, in $(B)/man
#   make install [PREFIX=DIR] [DESTDIR=DIR]     and "uninstall", likewise

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DATADIR ?= $(PREFIX)/share/ifstool
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system
RST2MAN ?= rst2man

MAN_SRC := ../../Documentation/man
MAN_PAGES := $(patsubst $(MAN_SRC)/%.rst,$(B)/man/%.1, \
	$(wildcard $(MAN_SRC)/ifstool*.rst))
SERVICES := $(wildcard contrib/*.service)
RULES := $(wildcard contrib/*.rules.yml)
# The commands that also run through a link with their name.
LINKS := intp cpujitter memjitter irqjitter

$(B)/man/%.1: $(MAN_SRC)/%.rst $(wildcard $(MAN_SRC)/*/*)
	@mkdir -p $(@D)
	@echo "  MAN     $@" >&2
	$(Q)$(RST2MAN) --halt=warning $< $@

man: $(MAN_PAGES)

install: $(BIN) man
	install -D -t "$(DESTDIR)$(BINDIR)" $(BIN)
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(MAN_PAGES)
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)" $(RULES)
	install -D -m 644 -t "$(DESTDIR)$(UNITDIR)" $(SERVICES)
	install -D -m 644 completion/ifstool.bash \
		"$(DESTDIR)$(COMPLETIONDIR)/ifstool"
	cd "$(DESTDIR)$(UNITDIR)" && \
		sed -i 's|=/usr/bin/ifstool|=$(BINDIR)/ifstool|' $(notdir $(SERVICES))
	for link in $(LINKS); do \
		ln -sf ifstool "$(DESTDIR)$(BINDIR)/$$link" && \
		ln -sf ifstool "$(DESTDIR)$(COMPLETIONDIR)/$$link" && \
		ln -sf ifstool-$$link.1 "$(DESTDIR)$(MANDIR)/man1/$$link.1" || exit; \
	done

# $(call remove,DIR,FILES)
remove = $(RM) $(addprefix "$(DESTDIR)$(1)"/,$(notdir $(2)))

uninstall:
	$(call remove,$(BINDIR),ifstool $(LINKS))
	$(call remove,$(COMPLETIONDIR),ifstool $(LINKS))
	$(call remove,$(MANDIR)/man1,$(MAN_PAGES) $(LINKS:=.1))
	$(call remove,$(DATADIR),$(RULES))
	$(call remove,$(UNITDIR),$(SERVICES))

.PHONY: man install uninstall
