# SPDX-License-Identifier: GPL-2.0-only
#
#   make [O=DIR] [CROSS_COMPILE=PREFIX]   build ifstool
#   make WERROR=-Werror                   fail on a warning, as scripts/test does
#   make check [TESTS=PATTERN]            run the unit tests (TAP)
#   make fuzz [TESTS=PATTERN] [FUZZ_SECONDS=N]   run the fuzz targets (TAP)
#
# Every .c file in the folders below is built. A fragment in mk/ may add to:
#   PKGS       pkg-config names          LIBS       other libraries
#   DEFINES    -D and -I flags           GENERATED  headers made under $(B)
#   EXCLUDE    sources to leave out      EXTRA_OBJS objects with their own rule
#   FUZZ_SRCS  sources that a fuzz target needs, beyond util/ and model/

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

FOLDERS := util model source capture probe analysis render cmd
PKGS := json-c smartcols zlib
LIBS := -lcsv -lm
DEFINES := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -I$(B) \
	-DIFSTOOL_VERSION=\"$(VERSION)\"
FUZZ_SRCS := $(wildcard util/*.c model/*.c)

all: $(BIN)

include $(sort $(wildcard mk/*.mk))

SRCS := $(filter-out %.bpf.c $(EXCLUDE), \
	$(sort $(wildcard $(FOLDERS:=/*.c) $(FOLDERS:=/*/*.c))))
OBJS := $(SRCS:%.c=$(B)/%.o) $(EXTRA_OBJS)
PKG_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PKGS)))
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
FUZZ_OBJS := $(patsubst %.c,$(B)/fuzz/%.o,$(sort $(FUZZ_SRCS)))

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

# For clang-tidy.
cflags: $(GENERATED)
	@echo $(BASE_CFLAGS)

clean:
	$(RM) -r build ifstool $(if $(O),$(BIN) $(B)/main.[od] $(B)/libifs.a \
		$(GENERATED) $(addprefix $(B)/,$(FOLDERS) tests fuzz))

.PHONY: all check fuzz cflags clean
.DELETE_ON_ERROR:

-include $(wildcard $(B)/*.d $(B)/*/*.d $(B)/*/*/*.d $(B)/*/*/*/*.d)
