# SPDX-License-Identifier: GPL-2.0-only
#
# Inside a kernel tree this is an ordinary kselftest. Anywhere else:
#	make [O=DIR] [CROSS_COMPILE=PREFIX | CC=COMPILER]
# The programs are static, so that they run in a bare initramfs.

PROGRAMS := $(basename $(sort $(wildcard test_*.c)))
BY_HAND := stress faults
LIB := $(wildcard lib/*.c)

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE=
override LDFLAGS += -static

ifneq ($(wildcard ../lib.mk),)

TEST_GEN_PROGS := $(PROGRAMS)
TEST_GEN_PROGS_EXTENDED := $(BY_HAND)
# Installing fails if the folder has no module.
KDIR ?= /lib/modules/$(shell uname -r)/build
TEST_GEN_MODS_DIR := $(if $(wildcard $(KDIR)/Module.symvers),module)
EXTRA_CLEAN = $(OBJECTS) $(addsuffix .o,$(BINARIES))
OVERRIDE_TARGETS := 1
include ../lib.mk
override CFLAGS += $(USERCFLAGS)
override LDFLAGS += $(USERLDFLAGS)

else

OUTPUT := $(or $(O),.)
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif

all: $(addprefix $(OUTPUT)/,$(PROGRAMS) $(BY_HAND))

clean:
	$(RM) $(BINARIES) $(addsuffix .o,$(BINARIES)) $(OBJECTS)

.PHONY: all clean

endif

BINARIES := $(addprefix $(OUTPUT)/,$(PROGRAMS) $(BY_HAND))
OBJECTS := $(addprefix $(OUTPUT)/,$(LIB:.c=.o))

$(OBJECTS) $(BINARIES:=.o): $(OUTPUT)/%.o: %.c lib/selftest.h
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BINARIES): %: %.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@
