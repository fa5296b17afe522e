# SPDX-License-Identifier: GPL-2.0-only
PKGS += libtracefs libtraceevent numa
FUZZ_SRCS += source/trace_record.c probe/irq_pair.c

# An unoptimised loop would measure itself.
$(addprefix $(B)/probe/,batch.o cpu.o mem.o): override CFLAGS += -O2
$(B)/probe/tally.o: override CFLAGS += -O3

# make static: the three probes as one program with no shared libraries, under
# three names. The archive supplies what these objects call; commands and
# sources only register themselves, so they are named.
STATIC_NAMES := cpujitter memjitter irqjitter
STATIC_OBJS := $(B)/main.o $(STATIC_NAMES:%=$(B)/cmd/%.o) \
	$(B)/source/kernel.o $(B)/source/bpf.o
STATIC_PKGS := json-c libtracefs libtraceevent numa libbpf libelf libcgroup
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
.PHONY: static
