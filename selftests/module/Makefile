# SPDX-License-Identifier: GPL-2.0-only
KDIR ?= /lib/modules/$(shell uname -r)/build

# Like the other selftests' modules, this one is left out without a kernel
# build to compile against; the tests that need it then skip.
all: modules
modules clean:
ifneq ($(wildcard $(KDIR)/Module.symvers),)
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@
else
	@echo "ifs_inject: skipped, no kernel build in $(KDIR) (set KDIR)"
endif

.PHONY: all modules clean
