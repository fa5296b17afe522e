/* SPDX-License-Identifier: GPL-2.0-only */
/* Which events count the last-level cache on this CPU. */
#ifndef INTP_LLC_EVENTS_H
#define INTP_LLC_EVENTS_H

#include "intp/pmu.h"

#define LLC_MAX_CORE_KINDS 4

enum {
	LLC_REFERENCES,
	LLC_MISSES,
	LLC_EVENTS
};

struct llc_events {
	const char *name; /* of the pair, for the user */
	size_t nr_kinds; /* of cores: above 1 on a hybrid CPU */
	struct llc_kind {
		struct perf_spec spec[LLC_EVENTS];
		struct cpulist cpus; /* only on a hybrid CPU */
	} kind[LLC_MAX_CORE_KINDS];
};

/* The cores' own events, which can follow a cgroup or a thread. */
int llc_events_core(struct llc_events *events, struct reason *why);

/* The events of AMD's L3 PMU, which sees only the whole host. */
int llc_events_amd_l3(struct perf_spec spec[LLC_EVENTS], struct reason *why);

#endif
