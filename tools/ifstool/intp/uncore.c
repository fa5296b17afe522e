// SPDX-License-Identifier: GPL-2.0-only
/* mbw from the memory controllers' PMUs, which see only the whole host. */
#include "intp/backend.h"
#include "intp/perf.h"

#define CAS_BYTES 64

/* In order of preference. They count the same traffic, so only one is used. */
static const struct family {
	const char *pattern;
	const char *terms; /* of a CAS command, where sysfs names no events */
} families[] = {
	{ "uncore_imc_[0-9]*" },
	{ "uncore_imc" },
	{ "uncore_imc_free_running*" },
	{ "amd_umc_[0-9]*", "event=0x0a" },
};

/* A controller has one of these sets of names. NULL ends each. */
static const char *const event_sets[][5] = {
	{ "cas_count_read", "cas_count_write" },
	{ "cas_count_read_sch0", "cas_count_read_sch1", "cas_count_write_sch0",
	  "cas_count_write_sch1" },
	{ "data_reads", "data_writes" },
	{ "data_read", "data_write" },
	{ "read", "write" },
};

struct event_listing {
	uncore_visitor *visit;
	void *arg;
	struct reason *why;
	unsigned int nr_events;
};

static int visit_event(struct event_listing *l, const char *pmu,
		       const char *event)
{
	struct perf_spec spec;
	int err = pmu_event(pmu, event, &spec, l->why);

	if (err)
		return err;
	if (spec.scale == 1)
		spec.scale = CAS_BYTES; /* sysfs gave no scale */
	l->nr_events++;
	return l->visit(pmu, &spec, l->arg, l->why);
}

static int visit_pmu(struct event_listing *l, const char *pmu,
		     const char *terms)
{
	int err = 0;

	if (terms)
		return visit_event(l, pmu, terms);
	for (size_t set = 0; set < ARRAY_SIZE(event_sets); set++) {
		const char *const *events = event_sets[set];

		if (!pmu_has_event(pmu, events[0]))
			continue;
		while (*events && !err)
			err = visit_event(l, pmu, *events++);
		break;
	}
	return err;
}

int uncore_list_events(uncore_visitor *visit, void *arg, struct reason *why)
{
	struct event_listing listing = { visit, arg, why };

	for (size_t f = 0; f < ARRAY_SIZE(families); f++) {
		int err = 0;

		for_each_pmu(pmu, families[f].pattern)
			err = err   ?:
				      visit_pmu(&listing, pmu.name,
						families[f].terms);
		if (err || listing.nr_events)
			return err;
	}
	return reason_set(
		why, -ENODEV,
		"sysfs describes no memory controller PMU (uncore_imc, amd_umc)");
}

static int open_event(const char *pmu, const struct perf_spec *spec, void *set,
		      struct reason *why)
{
	return pmu_open_uncore(set, pmu, spec, 1, why);
}

static int uncore_open(void *state, struct metric_context *ctx,
		       struct reason *why)
{
	if (ctx->config->no_perf)
		return reason_set(why, -EPERM, NO_PERF);
	return uncore_list_events(open_event, state, why);
}

static void uncore_read(void *state, struct metric_context *ctx,
			struct metric_value *v)
{
	struct perf_window window;

	perf_set_read(state, &window);
	if (perf_window_check(&window, v))
		backend_set_bandwidth(ctx, v, window.counts[0]);
}

static void uncore_close(void *state)
{
	perf_set_close(state);
}

BACKEND(mbw_uncore, METRIC_MBW, "uncore", struct perf_set, uncore_open,
	uncore_read, uncore_close);
