# SPDX-License-Identifier: GPL-2.0-only
#
#   make [O=DIR] [CROSS_COMPILE=PREFIX]   build ifstool
#   make WERROR=-Werror                   fail on a warning, as scripts/test does
#   make check [TESTS=PATTERN]            run the unit tests (TAP)
#   make fuzz [TESTS=PATTERN] [FUZZ_SECONDS=N]   run the fuzz targets (TAP)
#   make static                           the three probes, with no shared library
#   make man                              the man pages, in $(B)/man
#   make install [PREFIX=DIR] [DESTDIR=DIR]      and "uninstall", likewise
#
# Every .c file in FOLDERS is built.

VERSION := 1.0.0

B := $(if $(O),$(O),build)
BIN := $(if $(O),$(O)/ifstool,ifstool)

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config
CLANG ?= clang
CFLAGS ?= -O2 -g
Q := $(if $(V),,@)

DYGRAPHS ?= /usr/share/javascript/dygraphs

FOLDERS := util model output cgroup source ebpf capture history irq intp feed jitter \
	explain top export compare report cmd
PKGS := json-c smartcols zlib nettle libcgroup libbpf libtracefs libtraceevent \
	numa libmicrohttpd ncursesw sqlite3 libzstd
# Rmath is static, because the package of the shared library recommends all of R.
LIBS := -l:libRmath.a -lcsv -lm -pthread
DEFINES := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -isystem $(B)/skeletons \
	-DIFSTOOL_VERSION=\"$(VERSION)\" -DDYGRAPHS=\"$(DYGRAPHS)\"
GENERATED := $(B)/skeletons/ifs.skel.h $(B)/skeletons/softirq.skel.h

all: $(BIN)

SRCS := $(filter-out %.bpf.c,$(sort $(wildcard $(FOLDERS:=/*.c) $(FOLDERS:=/*/*.c))))
OBJS := $(SRCS:%.c=$(B)/%.o)
PKG_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PKGS) libRmath))
ALL_LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PKGS)) $(LIBS)
BASE_CFLAGS := -std=gnu11 -Wall -Wextra -Wno-unused-parameter \
	-Wno-missing-field-initializers -Wshadow -Wmissing-prototypes \
	$(DEFINES) $(PKG_CFLAGS)

$(B)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	@echo "  CC      $<" >&2
	$(Q)$(CC) $(BASE_CFLAGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BIN): $(B)/main.o $(OBJS)
	@echo "  LINK    $@" >&2
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LIBS)

# The BPF programs are compiled here and embedded, so a target needs no compiler.
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
# Debian keeps <asm/types.h> by architecture, where only a native compile looks.
NATIVE_INCLUDES := $(shell $(CLANG) -v -fsyntax-only -x c /dev/null 2>&1 | \
	grep '^ /[^ ]*$$')
BPF_CFLAGS := -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter \
	-I. $(addprefix -idirafter ,$(NATIVE_INCLUDES))

$(B)/skeletons/%.skel.h: bpf_progs/%.bpf.c $(wildcard bpf_progs/*.h)
	@mkdir -p $(@D)
	@echo "  BPF     $<" >&2
	$(Q)$(CLANG) $(BPF_CFLAGS) $(WERROR) -c -o $(@D)/$*.debug.o $<
	$(Q)$(BPFTOOL) gen object $(@D)/$*.o $(@D)/$*.debug.o
	$(Q){ echo '/* NOLINTBEGIN */' && \
		$(BPFTOOL) gen skeleton $(@D)/$*.o name $*_bpf && \
		echo '/* NOLINTEND */'; } >$@

$(B)/ebpf/tracer.o: $(B)/skeletons/ifs.skel.h
$(B)/ebpf/softirq.o: $(B)/skeletons/softirq.skel.h

# The load under the tests and benchmarks of the sources.
all: $(B)/tests/workload
$(B)/tests/workload: $(B)/tests/helpers/workload.o
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

# The HTML report carries its scripts, so that it opens offline.
$(B)/report/assets.o $(B)/fuzz/report/assets.o: $(wildcard report/assets/*) \
	$(DYGRAPHS)/dygraph.min.js $(DYGRAPHS)/dygraph.min.css

# An unoptimised loop would measure itself.
$(addprefix $(B)/jitter/,batch.o cpu.o mem.o): override CFLAGS += -O2
$(B)/jitter/tally.o: override CFLAGS += -O3

# make static: the three probes as one program with no shared libraries, under
# three names. The archive supplies what these objects call; commands and
# sources only register themselves, so they are named.
STATIC_NAMES := cpujitter memjitter irqjitter
STATIC_OBJS := $(B)/main.o $(STATIC_NAMES:%=$(B)/cmd/%.o) \
	$(B)/source/kernel/source.o $(B)/ebpf/source.o
STATIC_PKGS := json-c libtracefs libtraceevent numa libbpf libelf libcgroup \
	nettle
# Parts of those libraries that the probes never call would load shared ones.
STATIC_UNUSED := dlopen getaddrinfo getgrgid getgrnam getgrnam_r getpwnam \
	getpwnam_r getpwuid
STATIC_LDFLAGS := -static -Wl,--gc-sections,-u,abort \
	$(foreach f,$(STATIC_UNUSED),-Wl,--wrap=$(f),--defsym=__wrap_$(f)=abort)

$(B)/static/cpujitter: $(STATIC_OBJS) $(B)/libifs.a
	@mkdir -p $(@D)
	@echo "  LINK    $@" >&2
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(STATIC_LDFLAGS) -o $@ $^ \
		$(shell $(PKG_CONFIG) --static --libs $(STATIC_PKGS)) -lm

$(B)/static/memjitter $(B)/static/irqjitter: $(B)/static/cpujitter
	$(Q)ln -f $< $@

static: $(STATIC_NAMES:%=$(B)/static/%)

# Tests take from this what they call, so a source or command that only
# registers itself is not linked in.
$(B)/libifs.a: $(OBJS)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

select = $(foreach f,$(1),$(if $(findstring $(or $(TESTS),tests/),$(f)),$(f)))
UNITS := $(patsubst %.c,$(B)/%,$(call select,$(wildcard tests/unit/*/*_test.c)))
FUZZERS := $(patsubst %.c,$(B)/%,$(call select,$(wildcard tests/fuzz/*_fuzz.c)))

$(B)/tests/unit/%.o: override CFLAGS += -O0
$(UNITS): %: %.o $(B)/tests/unit/main.o $(B)/libifs.a
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LIBS) \
		$(shell $(PKG_CONFIG) --libs check)

FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_OBJS := $(patsubst %.c,$(B)/fuzz/%.o,$(filter-out cmd/% top/%,$(SRCS)))

$(B)/fuzz/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	@echo "  CLANG   $<" >&2
	$(Q)$(CLANG) $(BASE_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link \
		-MMD -MP -c -o $@ $<

$(B)/fuzz/libifs.a: $(FUZZ_OBJS)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

$(FUZZERS): $(B)/%: $(B)/fuzz/%.o $(B)/fuzz/libifs.a
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(FUZZ_CFLAGS) -fsanitize=fuzzer -o $@ $^ $(ALL_LIBS)

check: $(UNITS)
	@tests/run-programs unit $^

fuzz: $(FUZZERS)
	@FUZZ_SECONDS=$(FUZZ_SECONDS) tests/run-programs fuzz $^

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
DATA := $(wildcard contrib/kubernetes/ifs/files/*)
PLUGIN := contrib/kubernetes/kubectl-ifs
# The commands that also run through a link with their name.
LINKS := intp cpujitter memjitter irqjitter

$(B)/man/%.1: $(MAN_SRC)/%.rst $(wildcard $(MAN_SRC)/*/*)
	@mkdir -p $(@D)
	@echo "  MAN     $@" >&2
	$(Q)$(RST2MAN) --halt=warning $< $@

man: $(MAN_PAGES)

install: $(BIN) man
	install -D -t "$(DESTDIR)$(BINDIR)" $(BIN) $(PLUGIN)
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(MAN_PAGES)
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)" $(DATA)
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
	$(call remove,$(BINDIR),ifstool $(PLUGIN) $(LINKS))
	$(call remove,$(COMPLETIONDIR),ifstool $(LINKS))
	$(call remove,$(MANDIR)/man1,$(MAN_PAGES) $(LINKS:=.1))
	$(call remove,$(DATADIR),$(DATA))
	$(call remove,$(UNITDIR),$(SERVICES))

# For clang-tidy.
bpf-cflags:
	@echo $(BPF_CFLAGS)

cflags: $(GENERATED)
	@echo $(BASE_CFLAGS)

clean:
	$(RM) -r build ifstool $(if $(O),$(BIN) $(B)/main.[od] $(B)/libifs.a \
		$(GENERATED) $(addprefix $(B)/,$(FOLDERS) tests fuzz))

.PHONY: all check fuzz static man install uninstall bpf-cflags cflags clean
.DELETE_ON_ERROR:

-include $(wildcard $(B)/*.d $(B)/*/*.d $(B)/*/*/*.d $(B)/*/*/*/*.d)
