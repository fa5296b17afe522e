/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that count the traffic of the memory controllers. */
#ifndef INTP_UNCORE_H
#define INTP_UNCORE_H

#include "intp/pmu.h"

/* One count of @spec is @spec->scale bytes. Nonzero ends the listing. */
typedef int uncore_visitor(const char *pmu, const struct perf_spec *spec,
			   void *arg, struct reason *why);

/* Visits the reads and writes of each controller once; -ENODEV if none. */
int uncore_list_events(uncore_visitor *visit, void *arg, struct reason *why);

#endif
