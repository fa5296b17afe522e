# SPDX-License-Identifier: GPL-2.0-only
PKGS += libRmath

# The HTML report carries its scripts, so that it opens offline.
DYGRAPHS ?= /usr/share/javascript/dygraphs
DEFINES += -DDYGRAPHS=\"$(DYGRAPHS)\"
$(B)/render/assets.o: $(wildcard render/assets/*) \
	$(DYGRAPHS)/dygraph.min.js $(DYGRAPHS)/dygraph.min.css

FUZZ_SRCS += analysis/gate.c analysis/compare.c analysis/quantile.c \
	analysis/stats.c
