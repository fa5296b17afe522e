// SPDX-License-Identifier: GPL-2.0-only

#include "jitter/run.h"

const char *const jitter_tool_names[JITTER_NR_TOOLS] = { "cpujitter",
							 "memjitter",
							 "irqjitter" };

const char *const jitter_part_names[JITTER_NR_PARTS] = { "hardirq", "softirq",
							 "tasks", "throttle",
							 "stopped" };

const struct jitter_metric_info jitter_metrics[JITTER_NR_METRICS] = {
	[JITTER_LOOP] = { "cpu_iteration_elapsed_ns", "loop", "ns", JITTER_CPU,
			  "time between two reads of the counter" },
	[JITTER_GAP] = { "cpu_gap_ns", "gap", "ns", JITTER_CPU,
			 "iterations as long as the gap floor or longer" },
	[JITTER_READ] = { "mem_read_ns", "read", "ns", JITTER_MEM,
			  "one byte load" },
	[JITTER_RMW] = { "mem_rmw_ns", "rmw", "ns", JITTER_MEM,
			 "one byte load, increment and store" },
	[JITTER_CHASE] = { "mem_chase_ns", "chase", "ns", JITTER_MEM,
			   "one dependent pointer load" },
	[JITTER_FIRST_TOUCH] = { "mem_first_touch_ns", "first_touch", "ns",
				 JITTER_MEM, "the first write to a position" },
	[JITTER_MMAP] = { "mem_mmap_ns", "mmap", "ns", JITTER_MEM,
			  "one successful mmap() call" },
	[JITTER_HARDIRQ] = { "irq_handler_ns", "hardirq", "ns", JITTER_IRQ,
			     "one interrupt handler" },
	[JITTER_SOFTIRQ] = { "softirq_handler_ns", "softirq", "ns", JITTER_IRQ,
			     "one softirq handler, less interrupts within it" },
	[JITTER_WAIT] = { "softirq_wait_ns", "wait", "ns", JITTER_IRQ,
			  "from a softirq's first raise to its entry" },
	[JITTER_UNHANDLED] = { "irq_unhandled_ns", "unhandled", "ns",
			       JITTER_IRQ,
			       "a handler that found nothing to do" },
	[JITTER_NAPI] = { "napi_poll_work", "napi", "work", JITTER_IRQ,
			  "work done by NAPI polls" },
};

int jitter_metric_find(const char *name)
{
	for (int i = 0; i < JITTER_NR_METRICS; i++)
		if (!strcmp(name, jitter_metrics[i].name) ||
		    !strcmp(name, jitter_metrics[i].brief))
			return i;
	return -ENOENT;
}

static int merge_totals(struct jitter_stats *stats, uint64_t count,
			uint64_t sum, uint64_t min, uint64_t max)
{
	if (count > UINT64_MAX - stats->count || sum > UINT64_MAX - stats->sum)
		return -ERANGE;
	if (!stats->count || min < stats->min)
		stats->min = min;
	if (!stats->count || max > stats->max)
		stats->max = max;
	stats->count += count;
	stats->sum += sum;
	return 0;
}

int jitter_stats_add(struct jitter_stats *stats, uint64_t value, uint64_t count)
{
	uint64_t sum;

	if (__builtin_mul_overflow(value, count, &sum))
		return -ERANGE;
	return merge_totals(stats, count, sum, value, value) ?:
		       finehist_add(&stats->hist, value, count);
}

int jitter_stats_merge(struct jitter_stats *into,
		       const struct jitter_stats *from)
{
	if (!from->count)
		return 0;
	into->over += from->over;
	return merge_totals(into, from->count, from->sum, from->min, from->max) ?:
		       finehist_merge(&into->hist, &from->hist);
}

void jitter_stats_clear(struct jitter_stats *stats)
{
	if (stats->count)
		finehist_clear(&stats->hist);
	*stats = (struct jitter_stats){ .hist = stats->hist };
}

void jitter_stats_free(struct jitter_stats *stats)
{
	finehist_free(&stats->hist);
	*stats = (struct jitter_stats){};
}

uint64_t jitter_stats_quantile(const struct jitter_stats *stats, double q)
{
	uint64_t edge = finehist_quantile(&stats->hist, q);

	return edge < stats->max ? edge : stats->max;
}
