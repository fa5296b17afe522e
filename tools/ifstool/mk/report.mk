# SPDX-License-Identifier: GPL-2.0-only

# Static, because the package of the shared library recommends all of R.
LIBS := -l:libRmath.a $(LIBS)
DEFINES += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libRmath))

# The HTML report carries its scripts, so that it opens offline.
DYGRAPHS ?= /usr/share/javascript/dygraphs
DEFINES += -DDYGRAPHS=\"$(DYGRAPHS)\"
$(B)/render/assets.o $(B)/fuzz/render/assets.o: $(wildcard render/assets/*) \
	$(DYGRAPHS)/dygraph.min.js $(DYGRAPHS)/dygraph.min.css

FUZZ_SRCS += $(patsubst %,analysis/%.c,compare figures findings gate quantile \
	setup stats suspects)
FUZZ_SRCS += $(patsubst %,render/%.c,assets json story table words) \
	$(wildcard render/diff_*.c render/gnuplot*.c render/html*.c)
