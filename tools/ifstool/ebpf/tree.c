// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/tree.h"

#include "cgroup/path.h"

/*
 * CPUs that share a row contend for it. The first few cgroups get a row a CPU
 * at once, and others when they prove busy.
 */
#define WIDE_AT_ONCE 16
#define WIDE_EVENTS 10000
#define MAX_WIDE 128

/* Triggers look more often than it is worth going through every task. */
#define SETTLE_EVERY_NS (200 * NSEC_PER_MSEC)
#define SURVEY_EVERY_NS (60 * NSEC_PER_SEC)

/* Aligned, so that the span lies within one chunk. */
static int find_free_rows(const struct bpf_tree *tree, unsigned int nr)
{
	unsigned int run = 0;

	for (int row = 0; row < MAX_ROWS; row++) {
		if (tree->owner[row] || (!run && row & (nr - 1)))
			run = 0;
		else if (++run == nr)
			return row + 1 - (int)nr;
	}
	return -ENOSPC;
}

static void own_rows(struct bpf_tree *tree, const struct row_span *span,
		     struct bpf_group *owner)
{
	for (unsigned int i = 0; i < span->nr; i++)
		tree->owner[span->first + i] = owner;
}

/* From now on the group's events go to @nr new rows. */
static int claim_rows(struct bpf_group *group, struct row_span *span,
		      unsigned int nr)
{
	struct bpf_tree *tree = group->tree;
	int first = find_free_rows(tree, nr);
	int err = first < 0 ? first : tracer_reserve(tree->tracer, first);

	if (err)
		return err;
	memset(tracer_row(tree->tracer, first), 0,
	       nr * sizeof(struct tracer_row));
	err = tracer_watch(tree->tracer, group->id, first, nr);
	if (err)
		return err;
	*span = (struct row_span){ first, nr };
	own_rows(tree, span, group);
	return 0;
}

/* Only speed depends on this, so it may fail. */
static void widen(struct bpf_group *group)
{
	struct bpf_tree *tree = group->tree;
	unsigned int nr = tracer_spread(tree->tracer);

	if (nr > 1 && !group->wide.nr && tree->nr_wide < MAX_WIDE &&
	    !claim_rows(group, &group->wide, nr))
		tree->nr_wide++;
}

/* Rounds that come each second would make a busy cgroup's histograms again at once. */
static void forget(struct bpf_group *group, bool keep_room)
{
	culprits_free(&group->fresh);
	details_free(&group->details);
	for (int cat = 0; cat < TRACER_CATS; cat++) {
		struct hist *hist = &group->cat[cat].hist;

		if (!keep_room || !hist->len)
			hist_free(hist);
		group->cat[cat] = (struct bpf_sum){
			.hist = { hist->bucket, .cap = hist->cap }
		};
		culprits_free(&group->blame[cat].culprits);
	}
	memset(group->blame, 0, sizeof(group->blame));
}

void bpf_tree_forget(struct bpf_group *group)
{
	forget(group, group->tree->every_victim);
}

static void free_group(struct bpf_group *group)
{
	struct bpf_tree *tree = group->tree;

	own_rows(tree, &group->narrow, NULL);
	own_rows(tree, &group->wide, NULL);
	if (group->wide.nr)
		tree->nr_wide--;
	forget(group, false);
	culprits_free(&group->round);
	culprits_free(&group->peers);
	free(group->path);
	free(group);
}

static struct bpf_group *new_group(struct bpf_tree *tree,
				   const struct target *target)
{
	struct bpf_group *group = calloc(1, sizeof(*group));
	const char *name = target->name;

	if (!group ||
	    asprintf(&group->path, "/%s", *name == '/' ? name + 1 : name) < 0) {
		free(group);
		return NULL;
	}
	group->name = cgroup_name(group->path);
	group->tree = tree;
	group->target = target;
	group->id = target->id[tree->hier];
	return group;
}

static int enlist(struct bpf_tree *tree, struct bpf_group *group)
{
	int err = name_map_add(&tree->by_name, group);

	if (err)
		return err;
	err = tree->nr_groups - tree->nr_removed < MAX_GROUPS ? 0 : -ENOSPC;
	err = err   ?:
		      array_reserve(tree->group, tree->group_cap,
				    tree->nr_groups + 1);
	err = err ?: claim_rows(group, &group->narrow, 1);
	if (err) {
		name_map_remove(&tree->by_name, group);
		return err;
	}
	tree->group[tree->nr_groups++] = group;
	group->parent = name_map_above(&tree->by_name, group->name);
	tree->unseeded |= !group->target->depth;
	/* It can come after its children: when named, or refused at first. */
	tree->relink |= !group->target->depth || !group->target->leaf;
	return 0;
}

static unsigned int levels_in(const char *path)
{
	unsigned int levels = 0;

	for (; *path; path++)
		levels += *path == '/';
	return levels;
}

int bpf_tree_add(struct bpf_tree *tree, const struct target *target,
		 struct bpf_group **out)
{
	int err = culprit_names_root(&tree->names,
				     &target->host->mount[tree->hier]);
	struct bpf_group *group;

	if (err)
		return err;
	group = new_group(tree, target);
	if (!group)
		return -ENOMEM;
	err = enlist(tree, group);
	if (err) {
		free_group(group);
		return err;
	}
	tracer_watch_depth(tree->tracer, levels_in(group->path));
	if (tree->hier != HIER_V2 && tree->blame)
		culprit_names_rename(&tree->names, tree->tracer, group->id,
				     cgroup_path_leaf(group->path));
	if (tree->nr_groups <= WIDE_AT_ONCE)
		widen(group);
	*out = group;
	return 0;
}

void bpf_tree_remove(struct bpf_group *group)
{
	struct bpf_tree *tree = group->tree;

	tracer_unwatch(tree->tracer, group->id);
	name_map_remove(&tree->by_name, group);
	bpf_trigger_free(&group->triggers);
	group->target = NULL;
	tree->nr_removed++;
}

static void relink(struct bpf_tree *tree)
{
	if (!tree->relink && !tree->nr_removed)
		return;
	for (size_t i = 0; i < tree->nr_groups; i++) {
		struct bpf_group *group = tree->group[i];

		if (tree->relink || (group->parent && !group->parent->target))
			group->parent =
				name_map_above(&tree->by_name, group->name);
	}
	tree->relink = false;
}

/* Looks first, so that an idle row's cache lines stay clean. */
#define TAKE(counter)                                                \
	(__atomic_load_n(counter, __ATOMIC_RELAXED) ?                \
		 __atomic_exchange_n(counter, 0, __ATOMIC_SEQ_CST) : \
		 0)

static int take_buckets(struct hist *hist, __u32 *buckets)
{
	hist->len = 0;
	for (int i = 0; i < TRACER_BUCKETS; i++) {
		__u32 count = TAKE(&buckets[i]);

		if (count && hist_add_index(hist, i, count))
			return -ENOMEM;
	}
	return 0;
}

/* What one place of a row has gained. Its buckets are in the tree's scratch. */
struct gain {
	uint64_t self_ns, total_ns;
};

static struct gain take_time(struct tracer_row *row, int place)
{
	uint64_t self_ns = TAKE(&row->total_ns[0][place]);

	return (struct gain){ self_ns,
			      self_ns + TAKE(&row->total_ns[1][place]) };
}

static int credit(struct bpf_group *group, struct tracer_row *row, int cat,
		  struct gain gain)
{
	const struct hist *hist = &group->tree->scratch;
	uint64_t events = hist_events(hist), peak = TAKE(&row->peak[cat]);
	uint64_t dropped = TAKE(&row->blame_dropped[cat]);

	group->cat[cat].self_ns += gain.self_ns;
	group->fresh_events += events;
	for (; group; group = group->parent) {
		group->cat[cat].total_ns += gain.total_ns;
		group->cat[cat].events += events;
		group->blame[cat].dropped += dropped;
		if (peak)
			bpf_trigger_event(group->triggers, cat,
					  PEAK_FROM_NS(peak), PEAK_NS(peak));
		if (hist_merge(&group->cat[cat].hist, hist))
			return -ENOMEM;
	}
	return 0;
}

static int drain_category(struct bpf_group *group, struct tracer_row *row,
			  int cat)
{
	struct gain gain = take_time(row, cat);

	if (!TAKE(&row->paid_up[cat]) && !gain.total_ns &&
	    !row->blame_dropped[cat])
		return 0;
	return take_buckets(&group->tree->scratch, row->buckets[cat]) ?:
		       credit(group, row, cat, gain);
}

static int drain_woken(struct bpf_group *group, struct tracer_row *row)
{
	struct gain gain = take_time(row, TRACER_WOKEN);

	if (!gain.total_ns)
		return 0;
	return take_buckets(&group->tree->scratch, row->buckets[TRACER_WOKEN]) ?:
		       credit(group, row, TRACER_WAKELAT, gain) ?:
		       credit(group, row, TRACER_RUNDELAY, gain);
}

static int drain_span(struct bpf_group *group, const struct row_span *span)
{
	for (unsigned int i = 0; i < span->nr; i++) {
		struct tracer_row *row =
			tracer_row(group->tree->tracer, span->first + i);

		if (drain_woken(group, row))
			return -ENOMEM;
		for (int cat = 0; cat < TRACER_CATS; cat++)
			if (drain_category(group, row, cat))
				return -ENOMEM;
	}
	return 0;
}

static int settle(struct bpf_tree *tree)
{
	bool seed = tree->unseeded;

	tree->unseeded = false;
	tree->settled_ns = clock_mono_ns();
	return tracer_settle(tree->tracer, seed);
}

int bpf_tree_drain(struct bpf_tree *tree)
{
	int err = clock_mono_ns() - tree->settled_ns < SETTLE_EVERY_NS ?
			  0 :
			  settle(tree);

	if (err)
		return err;
	relink(tree);
	tree->drained_ns = clock_mono_ns();
	for (size_t i = 0; i < tree->nr_groups; i++) {
		struct bpf_group *group = tree->group[i];

		if (drain_span(group, &group->narrow) ||
		    drain_span(group, &group->wide))
			return -ENOMEM;
	}
	return 0;
}

static void tend_groups(struct bpf_tree *tree)
{
	size_t kept = 0;

	for (size_t i = 0; i < tree->nr_groups; i++) {
		struct bpf_group *group = tree->group[i];

		if (!group->target) {
			free_group(group);
			continue;
		}
		if (group->fresh_events >= WIDE_EVENTS)
			widen(group);
		group->fresh_events = 0;
		if (!tree->keep_fresh)
			culprits_free(&group->fresh);
		tree->group[kept++] = group;
	}
	tree->nr_groups = kept;
	tree->nr_removed = 0;
}

static uint64_t own_cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

int bpf_tree_refresh(struct bpf_tree *tree)
{
	uint64_t cpu_ns = own_cpu_ns(), start_ns = clock_mono_ns();
	int err = settle(tree), tries = READ_TRIES;

	if (tree->blame && tree->settled_ns >= tree->survey_due_ns) {
		tree->survey_due_ns = tree->settled_ns + SURVEY_EVERY_NS;
		devices_survey(tree->tracer);
	}
	/* Blame first: then it is never ahead of the totals. */
	relink(tree);
	if (!err && tree->blame)
		err = bpf_tree_charge(tree);
	err = err ?: bpf_tree_drain(tree);
	/* Many cgroups take long by themselves, which is no hold-up. */
	while (!err && read_again(start_ns + own_cpu_ns() - cpu_ns, &tries)) {
		cpu_ns = own_cpu_ns();
		start_ns = clock_mono_ns();
		err = settle(tree) ?: bpf_tree_drain(tree);
	}
	if (err)
		return err;
	tracer_losses(tree->tracer, &tree->losses);
	tend_groups(tree);
	return 0;
}

int bpf_tree_open(struct bpf_tree **out, const struct host *host,
		  enum hier hier, struct source *src, struct reason *why)
{
	bool blame = src->flags & SOURCE_CULPRITS;
	struct tracer_config config = { hier != HIER_V2,
					host_controller(host, HIER_BLKIO) !=
						HIER_V2,
					blame,
					blame && src->flags & SOURCE_DETAILS,
					src->flags & SOURCE_LISTS_ONLY,
					source_thread,
					src->flags & SOURCE_EVERY_VICTIM };
	struct bpf_tree *tree = calloc(1, sizeof(*tree));
	int err;

	if (!tree)
		return no_memory(why);
	tree->hier = hier;
	tree->blame = blame;
	tree->names.memory_on_v1 = host_controller(host, HIER_MEMORY) !=
				   HIER_V2;
	tree->names.io_on_v1 = config.io_on_v1;
	tree->details = config.details;
	tree->every_victim = src->flags & SOURCE_EVERY_VICTIM;
	tree->keep_fresh = src->flags & SOURCE_OWN_DETAIL;
	err = tracer_open(&tree->tracer, &config, src->absent, why);
	if (err)
		free(tree);
	else
		*out = tree;
	return err;
}

void bpf_tree_close(struct bpf_tree *tree)
{
	if (!tree)
		return;
	tracer_close(tree->tracer);
	for (size_t i = 0; i < tree->nr_groups; i++)
		free_group(tree->group[i]);
	free(tree->group);
	hist_free(&tree->scratch);
	culprit_names_free(&tree->names);
	free(tree);
}
