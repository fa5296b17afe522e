# SPDX-License-Identifier: GPL-2.0-only
# Builds and installs the tool. The variables are in tools/ifstool/Makefile.

all man install uninstall check clean:
	@$(MAKE) --no-print-directory -C tools/ifstool $@

.PHONY: all man install uninstall check clean
