// SPDX-License-Identifier: GPL-2.0-only

#include "cmd/jitter_options.h"
#include "jitter/probe.h"
#include "util/parse.h"

#define DEFAULT_BYTES (16 << 20)
#define MAX_BYTES (UINT64_C(1) << 40)
#define MAX_HUGETLB_BYTES (1 << 30)

enum mode {
	MODE_RESIDENT,
	MODE_FIRST_TOUCH,
	MODE_ALLOC
};

#define ARGS_TYPE struct mem_args

struct mem_args {
	struct jitter_args common;
	const char *mode, *operation, *bytes;
	const char *pattern, *stride, *offset, *seed, *reset;
	const char *lock, *thp, *numa_node, *hugetlb_bytes;
	struct mem_options options;
};

static const char *const modes[] = { "resident", "first-touch", "alloc", NULL };
/* In the order of the metrics, from JITTER_READ. */
static const char *const operations[] = { "read",  "rmw",  "chase",
					  "write", "mmap", NULL };
static const char *const patterns[] = { "sequential", "random", "permutation",
					"pointer-chase", NULL };
static const char *const resets[] = { "remap", "madvise", NULL };
static const char *const locks[] = { "none", "resident", "onfault", NULL };
static const char *const thps[] = { "system", "never", "prefer", NULL };

static const struct opt options[] = {
	OPT_GROUP(jitter_counter_options, offsetof(struct mem_args, common)),
	JITTER_OPT(0, "mode", "MODE", mode,
		   "resident (default), first-touch or alloc"),
	JITTER_OPT(
		0, "operation", "OP", operation,
		"resident: read (default), rmw or chase; first-touch: write; alloc: mmap"),
	JITTER_OPT(0, "bytes", "SIZE", bytes,
		   "size of the mapping (default 16777216)"),
	JITTER_OPT(0, "pattern", "NAME", pattern,
		   "sequential (default), random, permutation or pointer-chase"),
	JITTER_OPT(0, "stride", "SIZE", stride,
		   "bytes between positions (default: a page)"),
	JITTER_OPT(0, "offset", "SIZE", offset,
		   "the first position (default 0)"),
	JITTER_OPT(0, "seed", "N", seed, "of the pattern (default 1)"),
	JITTER_OPT(0, "reset", "HOW", reset,
		   "between first-touch passes: remap (default) or madvise"),
	JITTER_OPT(0, "lock", "HOW", lock,
		   "none (default), resident or onfault"),
	JITTER_OPT(0, "thp", "ADVICE", thp,
		   "system (default), never or prefer"),
	JITTER_OPT(0, "numa-node", "NODE", numa_node,
		   "bind the mapping to this node"),
	JITTER_OPT(0, "hugetlb-bytes", "SIZE", hugetlb_bytes,
		   "use HugeTLB pages of this size"),
	{},
};

struct option_rule {
	bool broken;
	const char *message;
};

static int check_rules(struct jitter_run *run, const struct option_rule *rules,
		       size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (rules[i].broken)
			return jitter_fail(run, -EINVAL, "%s",
					   rules[i].message);
	return 0;
}

static int parse_bytes(struct jitter_run *run, const char *option,
		       const char *text, uint64_t min, uint64_t *bytes)
{
	if (!text ||
	    (!parse_size(text, bytes) && *bytes >= min && *bytes <= MAX_BYTES))
		return 0;
	return jitter_fail(run, -EINVAL,
			   "%s '%s': expected a size from %" PRIu64
			   " to 1T, such as 4096 or 16M",
			   option, text, min);
}

static int parse_policy(struct jitter_run *run, const struct mem_args *args,
			struct mapping_policy *policy)
{
	uint64_t node = 0;
	int err = parse_bytes(run, "--bytes", args->bytes, 1, &policy->bytes);

	err = err   ?:
		      jitter_arg_choice(run, "--lock", args->lock, locks,
					&policy->lock);
	err = err   ?:
		      jitter_arg_choice(run, "--thp", args->thp, thps,
					&policy->thp);
	err = err   ?:
		      jitter_arg_u64(run, "--numa-node", args->numa_node, 0,
				     MAPPING_MAX_NODE, &node);
	policy->node = args->numa_node ? (int)node : -1;
	return err   ?:
		       parse_bytes(run, "--hugetlb-bytes", args->hugetlb_bytes,
				   1, &policy->hugetlb_bytes);
}

static int parse_access(struct jitter_run *run, const struct mem_args *args,
			int *mode, struct mem_options *o)
{
	static const enum jitter_metric usual[] = { JITTER_READ,
						    JITTER_FIRST_TOUCH,
						    JITTER_MMAP };
	int err = jitter_arg_choice(run, "--mode", args->mode, modes, mode);
	int operation = (int)(usual[*mode] - JITTER_READ), reset = 0;

	err = err   ?:
		      jitter_arg_choice(run, "--operation", args->operation,
					operations, &operation);
	o->metric = JITTER_READ + operation;
	o->pattern = o->metric == JITTER_CHASE ? WALK_CHASE : WALK_SEQUENTIAL;
	err = err   ?:
		      jitter_arg_choice(run, "--pattern", args->pattern,
					patterns, &o->pattern);
	err = err   ?:
		      jitter_arg_choice(run, "--reset", args->reset, resets,
					&reset);
	o->remap = !reset;
	err = err ?: parse_bytes(run, "--stride", args->stride, 1, &o->stride);
	err = err ?: parse_bytes(run, "--offset", args->offset, 0, &o->offset);
	return err   ?:
		       jitter_arg_u64(run, "--seed", args->seed, 0, UINT64_MAX,
				      &o->seed);
}

static int check_mode(struct jitter_run *run, const struct mem_args *args,
		      int mode)
{
	const struct mem_options *o = &args->options;
	const struct mapping_policy *policy = &o->policy;
	bool alloc = mode == MODE_ALLOC, touch = mode == MODE_FIRST_TOUCH;
	const struct option_rule rules[] = {
		{ alloc != (o->metric == JITTER_MMAP),
		  "--mode alloc and --operation mmap go only with each other" },
		{ touch != (o->metric == JITTER_FIRST_TOUCH),
		  "--mode first-touch and --operation write go only with each other" },
		{ alloc && (args->pattern || args->stride || args->offset ||
			    args->seed || args->reset),
		  "--mode alloc touches no memory, so it takes no --pattern, --stride, --offset, --seed or --reset" },
		{ alloc && (policy->lock || policy->thp || args->numa_node),
		  "--mode alloc times mmap() alone, which --lock, --thp and --numa-node do not change" },
		{ !touch && args->reset,
		  "--reset applies only to --mode first-touch" },
		{ (o->metric == JITTER_CHASE) != (o->pattern == WALK_CHASE),
		  "--operation chase and --pattern pointer-chase go only with each other" },
		{ touch && o->pattern == WALK_RANDOM,
		  "--mode first-touch writes each position once; give --pattern sequential or permutation" },
		{ touch && policy->lock == MAPPING_LOCK_RESIDENT,
		  "--lock resident would fault in the pages before their first touch; give --lock onfault" },
		{ touch && policy->lock && !o->remap,
		  "--reset madvise cannot discard locked pages; give --reset remap" },
	};

	return check_rules(run, rules, ARRAY_SIZE(rules));
}

static int check_layout(struct jitter_run *run, const struct mem_options *o)
{
	const uint64_t page = getpagesize(), huge = o->policy.hugetlb_bytes;
	bool chase = o->metric == JITTER_CHASE;
	const struct option_rule rules[] = {
		{ !o->positions, "--offset leaves no position inside --bytes" },
		{ o->positions > WALK_MAX_POSITIONS && o->metric != JITTER_MMAP,
		  "the mapping has more than 268435456 positions; raise --stride or lower --bytes" },
		{ chase && (o->stride | o->offset) % sizeof(void *),
		  "--operation chase needs a --stride and an --offset that are multiples of 8" },
		{ chase && o->positions < 2,
		  "--operation chase needs two positions or more; raise --bytes or lower --stride" },
		{ o->metric == JITTER_FIRST_TOUCH && o->stride < page,
		  "--mode first-touch needs a --stride of a page or more, or most writes would not be first" },
		{ huge && (huge & (huge - 1) || huge <= page ||
			   huge > MAX_HUGETLB_BYTES),
		  "--hugetlb-bytes must be a power of two above the base page size, and at most 1G" },
		{ huge && o->policy.bytes % huge,
		  "--hugetlb-bytes must divide --bytes" },
		{ huge && (o->policy.lock || o->policy.thp),
		  "--hugetlb-bytes cannot be combined with --lock or --thp" },
	};

	return check_rules(run, rules, ARRAY_SIZE(rules));
}

static void note_settings(struct meta *settings, const struct mem_options *o,
			  int mode)
{
	const struct mapping_policy *policy = &o->policy;

	meta_text(settings, "mode", modes[mode]);
	meta_text(settings, "operation", operations[o->metric - JITTER_READ]);
	meta_u64(settings, "bytes", policy->bytes);
	meta_maybe(settings, "hugetlb_bytes", policy->hugetlb_bytes,
		   policy->hugetlb_bytes);
	if (mode == MODE_ALLOC)
		return;
	meta_text(settings, "pattern", patterns[o->pattern]);
	meta_u64(settings, "stride", o->stride);
	meta_u64(settings, "offset", o->offset);
	meta_u64(settings, "seed", o->seed);
	if (mode == MODE_FIRST_TOUCH)
		meta_text(settings, "reset", resets[!o->remap]);
	meta_text(settings, "lock", locks[policy->lock]);
	meta_text(settings, "thp", thps[policy->thp]);
	if (policy->node < 0)
		meta_text(settings, "numa_node", NULL);
	else
		meta_int(settings, "numa_node", policy->node);
}

static int configure(struct jitter_run *run, void *data)
{
	struct mem_args *args = data;
	struct mem_options *o = &args->options;
	int mode = MODE_RESIDENT, err;
	uint64_t first_end;

	*o = (struct mem_options){ .policy.bytes = DEFAULT_BYTES,
				   .stride = getpagesize(),
				   .seed = 1,
				   .batch = MEM_DEFAULT_BATCH,
				   .allow_unstable =
					   args->common.allow_unstable };
	err = parse_access(run, args, &mode, o) ?:
		      parse_policy(run, args, &o->policy);
	if (err)
		return err;
	first_end =
		o->offset + (o->metric == JITTER_CHASE ? sizeof(void *) : 1);
	if (first_end <= o->policy.bytes)
		o->positions = (o->policy.bytes - first_end) / o->stride + 1;
	run->config.metrics = 1U << o->metric;
	note_settings(&run->settings, o, mode);
	err = check_mode(run, args, mode) ?: check_layout(run, o);
	return err ?: jitter_arg_batch(run, &args->common, &o->batch);
}

static int measure(struct jitter_run *run, void *args)
{
	return mem_probe(run, &((struct mem_args *)args)->options);
}

static int run_memjitter(void *args, int argc, char **argv, struct reason *why)
{
	return jitter_command_run(
		&(struct jitter_command){ JITTER_MEM, configure, measure },
		args);
}

static struct command memjitter = {
	.name = "memjitter",
	.summary = "Time single memory accesses, first touches or mmap() calls",
	.details =
		"Times are in ns, and include the two reads of the counter.\n\n"
		"Examples:\n"
		"  memjitter -c 3 --operation chase --bytes 256M --duration 30\n"
		"  memjitter -c 3 --mode first-touch --thp never --duration 30\n",
	.options = options,
	.config_size = sizeof(struct mem_args),
	.standalone = true,
	.run = run_memjitter,
};
COMMAND(memjitter)
