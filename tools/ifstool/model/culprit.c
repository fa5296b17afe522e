// SPDX-License-Identifier: GPL-2.0-only

#include "model/category.h"
#include "model/culprit.h"

const struct kind_info culprit_kinds[] = {
	[CULPRIT_CGROUP] = { "cgroup", 0, "cgroup" },
	[CULPRIT_SELF] = { "self", KIND_ANONYMOUS, "its own threads" },
	[CULPRIT_KTHREAD] = { "kthread", KIND_ANONYMOUS, "kernel threads",
			      "Find the kernel threads with 'ps -eo psr,pcpu,comm --sort=-pcpu'. For ksoftirqd, see 'ifstool interrupts'; for kworker, narrow /sys/devices/virtual/workqueue/cpumask." },
	[CULPRIT_IDLE] = { "idle", KIND_ANONYMOUS | KIND_BLAMELESS,
			   "waking an idle CPU" },
	[CULPRIT_HIDDEN] = { "hidden", KIND_ANONYMOUS,
			     "cgroups outside this namespace",
			     "Run this on the host, where the neighbours' names are visible." },
	[CULPRIT_IRQ] = { "irq", KIND_NUMBERED, "IRQ" },
	[CULPRIT_VECTOR] = { "vector", 0, "interrupt" },
	[CULPRIT_SOFTIRQ] = { "softirq", 0, "softirq" },
	[CULPRIT_TASK] = { "task", 0, "task" },
	[CULPRIT_LIMIT] = { "limit", 0, "the limit" },
	[CULPRIT_DEVICE] = { "device", 0, "the disk" },
};

const char *const culprit_vias[NR_VIAS] = { "",	       "net_rx", "ksoftirqd",
					    "kworker", "quota",	 "writeback",
					    "journal", "kswapd", "shared" };
const char *const culprit_marks[NR_MARKS] = { "inferred", "realtime",
					      "background", "caller" };

struct short_text culprit_words(const struct culprit *c)
{
	struct short_text words =
		short_text("%s%s", c->via ? " via=" : "", culprit_vias[c->via]);

	for (int i = 0; i < NR_MARKS; i++)
		if (c->marks & 1U << i)
			words = short_text("%s %s=1", words.s,
					   culprit_marks[i]);
	return words;
}

void culprit_take_word(struct culprit *c, const char *word)
{
	int via = table_find(culprit_vias, text_after(word, "via=") ?: "");

	c->via = via > 0 ? via : c->via;
	for (int i = 0; i < NR_MARKS; i++)
		if (!strcmp(text_after(word, culprit_marks[i]) ?: "", "=1"))
			c->marks |= 1U << i;
}

int culprit_kind_find(const char *name)
{
	return table_find(culprit_kinds, name);
}

bool culprit_same(const struct culprit *a, const struct culprit *b)
{
	return a->cat == b->cat && a->kind == b->kind && a->via == b->via &&
	       a->marks == b->marks &&
	       (a->id == b->id ||
		!(culprit_kinds[a->kind].flags & KIND_NUMBERED)) &&
	       !strcmp(a->name, b->name);
}

struct path limit_cgroup(const struct culprit *limit)
{
	const char *slash = limit ? strrchr(limit->name, '/') : NULL;

	return slash ? path_of("%.*s", (int)(slash - limit->name),
			       limit->name) :
		       (struct path){};
}

/* "the CPU limit of shop/web-0/app" */
static struct phrase name_pod_limit(const struct culprit *c,
				    const struct meta *meta)
{
	return phrase("the %s limit of %s",
		      c->cat == CAT_MEMSTALL ? "memory" : "CPU",
		      cgroup_title(meta, limit_cgroup(c).s).s);
}

struct phrase culprit_name(const struct culprit *c, enum name_style style,
			   const struct meta *meta)
{
	const struct kind_info *kind = &culprit_kinds[c->kind];

	if (c->kind == CULPRIT_SELF && c->cat == CAT_IOWAIT &&
	    style < NAME_IN_LABEL)
		return phrase("its own I/O");
	if (c->kind == CULPRIT_DEVICE && style < NAME_IN_LABEL)
		return phrase("%s %s", kind->words,
			      meta_disk_name(meta, c->name));
	if (c->kind == CULPRIT_SELF && c->via && style < NAME_IN_LABEL)
		return phrase("work done for it");
	if (c->kind == CULPRIT_LIMIT && style == NAME_IN_PROSE &&
	    is_in_pod(c->name) && c->cat != CAT_IOWAIT)
		return name_pod_limit(c, meta);
	if (c->kind == CULPRIT_LIMIT && style < NAME_IN_LABEL)
		return phrase("%s %s", kind->words, cgroup_name(c->name));
	if (kind->flags & KIND_ANONYMOUS)
		return phrase("%s", style >= NAME_IN_LABEL ? kind->name :
							     kind->words);
	if (kind->flags & KIND_NUMBERED && style != NAME_IN_JSON)
		return phrase(style == NAME_IN_REPORT ? "%s %" PRIu64 " %s" :
							"%s %" PRIu64 " (%s)",
			      kind->words, c->id, c->name);
	if (c->kind == CULPRIT_LIMIT)
		return phrase("%s", cgroup_name(c->name));
	if (style != NAME_IN_PROSE)
		return phrase("%s", c->kind == CULPRIT_CGROUP &&
						    style != NAME_IN_REPORT ?
					    cgroup_name(c->name) :
					    c->name);
	if (c->kind != CULPRIT_CGROUP)
		return phrase("%s %s", kind->words, c->name);
	return *c->name ? culprit_title(meta, c->name) :
			  phrase("%s %" PRIu64, kind->words, c->id);
}

int culprits_append(struct culprits *table, const struct culprit *culprit)
{
	struct culprit copy = *culprit;

	copy.name = strdup(copy.name ?: "");
	if (copy.name && !array_push(table->item, table->len, table->cap, copy))
		return 0;
	free(copy.name);
	return -ENOMEM;
}

int culprits_add(struct culprits *table, const struct culprit *more, size_t max,
		 struct culprit *dropped)
{
	struct culprit *least = NULL, fresh = *more;

	*dropped = (struct culprit){ more->cat };
	for_each_culprit(c, table) {
		if ((!table->by_id || c->id == more->id) &&
		    culprit_same(c, more)) {
			c->ns += more->ns;
			c->samples += more->samples;
			c->rank_ns += more->ns;
			return 0;
		}
		least = least && least->rank_ns <= c->rank_ns ? least : c;
	}
	if (least && table->len >= max) {
		bool stays = least->rank_ns >= more->ns;

		dropped->cat = (stays ? more : least)->cat;
		dropped->ns = (stays ? more : least)->ns;
		if (stays)
			return 0;
		free(least->name);
		*least = table->item[--table->len];
	}
	fresh.rank_ns = more->ns;
	return culprits_append(table, &fresh);
}

struct culprit *culprits_match(const struct culprits *table,
			       const struct culprit *like)
{
	for_each_culprit(c, table)
		if (c->entry == like->entry && c->cat == like->cat &&
		    c->kind == like->kind)
			return c;
	return NULL;
}

static int largest_first(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns < b->ns ? 1 : -1;
	return strcmp(a->name, b->name)	 ?:
		       (a->via - b->via) ?:
					   a->marks - b->marks;
}

void culprits_sort(struct culprits *table)
{
	if (table->len)
		qsort(table->item, table->len, sizeof(*table->item),
		      largest_first);
}

void culprits_drop_empty(struct culprits *table)
{
	size_t kept = 0;

	for_each_culprit(c, table) {
		if (c->ns)
			table->item[kept++] = *c;
		else
			free(c->name);
	}
	table->len = kept;
}

void culprits_clear(struct culprits *table)
{
	while (table->len)
		free(table->item[--table->len].name);
}

void culprits_free(struct culprits *table)
{
	culprits_clear(table);
	free(table->item);
	*table = (struct culprits){};
}

const char *softirq_name(uint64_t vector)
{
	static const char *const names[] = { "HI",	"TIMER", "NET_TX",
					     "NET_RX",	"BLOCK", "IRQ_POLL",
					     "TASKLET", "SCHED", "HRTIMER",
					     "RCU" };

	return vector < ARRAY_SIZE(names) ? names[vector] : NULL;
}
