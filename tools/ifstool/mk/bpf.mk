# SPDX-License-Identifier: GPL-2.0-only
# The BPF programs are compiled here and embedded, so a target needs no compiler.
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
# Debian keeps <asm/types.h> by architecture, where only a native compile looks.
NATIVE_INCLUDES := $(shell $(CLANG) -v -fsyntax-only -x c /dev/null 2>&1 | \
	grep '^ /[^ ]*$$')
BPF_CFLAGS := -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter \
	-I. $(addprefix -idirafter ,$(NATIVE_INCLUDES))

PKGS += libbpf
DEFINES += -isystem $(B)/skeletons
GENERATED += $(B)/skeletons/ifs.skel.h $(B)/skeletons/softirq.skel.h

$(B)/skeletons/%.skel.h: source/bpf/%.bpf.c $(wildcard source/bpf/*.h)
	@mkdir -p $(@D)
	@echo "  BPF     $<" >&2
	$(Q)$(CLANG) $(BPF_CFLAGS) $(WERROR) -c -o $(@D)/$*.debug.o $<
	$(Q)$(BPFTOOL) gen object $(@D)/$*.o $(@D)/$*.debug.o
	$(Q){ echo '/* NOLINTBEGIN */' && \
		$(BPFTOOL) gen skeleton $(@D)/$*.o name $*_bpf && \
		echo '/* NOLINTEND */'; } >$@

# For clang-tidy.
bpf-cflags:
	@echo $(BPF_CFLAGS)
.PHONY: bpf-cflags

$(B)/source/bpf_tracer.o: $(B)/skeletons/ifs.skel.h
$(B)/source/bpf_softirq.o: $(B)/skeletons/softirq.skel.h

# The load under the tests and benchmarks of the sources.
all: $(B)/tests/workload
$(B)/tests/workload: $(B)/tests/helpers/workload.o
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^
