# SPDX-License-Identifier: GPL-2.0-only
LIBS += -pthread
FUZZ_SRCS += source/irq_parse.c source/process_list.c \
	$(addprefix source/metric/,proc_parse.c pmu.c dir_list.c perf.c backend.c subject.c)
