// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <sys/param.h>

#include "jitter/probe.h"

/* Has @value computed by here, and memory read and written where the code says. */
#define SETTLE(value) ({ __asm__ volatile("" : "+r"(value) : : "memory"); })

struct mem_probe {
	struct batch_probe base; /* first, for the casts */
	struct jitter_run *run;
	const struct mem_options *options;
	struct mapping map;
	struct walk walk;
	void *cursor; /* of the chase */
	bool touched; /* first-touch: the mapping needs a reset before a new pass */
	uint64_t *start, *end;
};

/* Inlined with @metric constant, so that the bracket holds the operation alone. */
static __always_inline void time_access(struct mem_probe *probe, size_t i,
					enum jitter_metric metric)
{
	const struct mem_options *options = probe->options;
	char *at = probe->cursor;
	uint64_t start, end;
	char byte = 1;

	if (metric != JITTER_CHASE)
		at = probe->map.data + options->offset +
		     walk_next(&probe->walk) * options->stride;
	SETTLE(at);
	start = counter_ordered();
	if (metric == JITTER_CHASE)
		at = *(char **)at;
	else if (metric != JITTER_FIRST_TOUCH)
		byte = *at;
	if (metric == JITTER_RMW || metric == JITTER_FIRST_TOUCH) {
		SETTLE(byte);
		*at = (char)(byte + 1);
	}
	SETTLE(byte);
	SETTLE(at);
	counter_load_fence();
	end = counter_ordered();
	probe->start[i] = start;
	probe->end[i] = end;
	probe->cursor = at;
}

static __always_inline int time_mmap(struct mem_probe *probe, size_t i)
{
	const struct mapping_policy *policy = &probe->options->policy;
	int flags = mapping_flags(policy);
	uint64_t start;
	void *data;

	SETTLE(flags);
	start = counter_ordered();
	data = mmap(NULL, policy->bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
	probe->end[i] = counter_ordered();
	probe->start[i] = start;
	if (data == MAP_FAILED || munmap(data, policy->bytes))
		return mapping_refused(probe->run, policy, -errno);
	return 0;
}

static __always_inline int record(struct mem_probe *probe, struct batch *batch,
				  enum jitter_metric metric)
{
	size_t nr = 0;
	int err = 0;

	do {
		size_t stop = MIN(nr + BATCH_CHECK_RECORDS, batch->wanted);

		for (; !err && nr < stop; nr++)
			if (metric == JITTER_MMAP)
				err = time_mmap(probe, nr);
			else
				time_access(probe, nr, metric);
	} while (!err && nr < batch->wanted &&
		 probe->end[nr - 1] - probe->start[0] < batch->budget_ticks);

	batch->start = probe->start;
	batch->end = probe->end;
	batch->nr = nr;
	batch->first_ticks = probe->start[0];
	batch->last_ticks = probe->end[nr - 1];
	return err;
}

/* A batch never crosses the end of a pass, so a reset is never timed. */
static int record_first_touch(struct mem_probe *probe, struct batch *batch)
{
	int err = 0;

	if (probe->touched && !probe->walk.step)
		err = mapping_reset(&probe->map, probe->options->remap);
	probe->touched = true;
	batch->wanted =
		MIN(batch->wanted, probe->walk.positions - probe->walk.step);
	return err ?: record(probe, batch, JITTER_FIRST_TOUCH);
}

static int capture(struct batch_probe *base, struct batch *batch)
{
	struct mem_probe *probe = (struct mem_probe *)base;

	switch (base->metric) {
	case JITTER_READ:
		return record(probe, batch, JITTER_READ);
	case JITTER_RMW:
		return record(probe, batch, JITTER_RMW);
	case JITTER_CHASE:
		return record(probe, batch, JITTER_CHASE);
	case JITTER_MMAP:
		return record(probe, batch, JITTER_MMAP);
	default:
		return record_first_touch(probe, batch);
	}
}

/* One whole pass that is thrown away; the measured walk then starts from its seed. */
static void warm(struct mem_probe *probe)
{
	struct walk fresh = probe->walk;

	for (size_t left = probe->walk.positions; left;) {
		struct batch batch = { .wanted = MIN(left, probe->base.records),
				       .budget_ticks = UINT64_MAX };

		capture(&probe->base, &batch);
		left -= batch.nr;
	}
	probe->walk = fresh;
}

static int prepare(struct mem_probe *probe)
{
	const struct mem_options *options = probe->options;
	int err = mapping_open(&probe->map, probe->run, &options->policy);

	err = err   ?:
		      walk_init(&probe->walk, options->pattern,
				options->positions, options->seed);
	/* For first-touch, this proves that the huge pages can be had. */
	if (!err && (options->metric != JITTER_FIRST_TOUCH ||
		     options->policy.hugetlb_bytes))
		err = mapping_populate(&probe->map);
	if (err)
		return err;
	if (options->metric == JITTER_FIRST_TOUCH)
		return mapping_reset(&probe->map, options->remap);
	if (options->metric == JITTER_CHASE)
		probe->cursor = walk_link(&probe->walk,
					  probe->map.data + options->offset,
					  options->stride);
	warm(probe);
	return 0;
}

static int run_mapped(struct mem_probe *probe)
{
	struct jitter_run *run = probe->run;
	int err = prepare(probe);

	if (!err) {
		meta_u64(&run->probe, "positions", probe->walk.positions);
		meta_bool(&run->probe, "policies_applied", true);
		mapping_observe(&probe->map, &run->probe);
		err = batch_run(run, &probe->base);
		mapping_observe(&probe->map, &run->observed);
	}
	mapping_close(&probe->map);
	walk_free(&probe->walk);
	return err;
}

int mem_probe(struct jitter_run *run, const struct mem_options *options)
{
	struct mem_probe probe = {
		.base = { .metric = options->metric,
			  .records = options->batch,
			  .capture = capture },
		.run = run,
		.options = options,
	};
	int err = counter_open(run, options->allow_unstable, &probe.base.hz);

	if (err)
		return err;
	probe.start = batch_alloc(2 * options->batch);
	if (!probe.start)
		return -ENOMEM;
	probe.end = probe.start + options->batch;
	err = options->metric == JITTER_MMAP ? batch_run(run, &probe.base) :
					       run_mapped(&probe);
	free(probe.start);
	return err;
}
