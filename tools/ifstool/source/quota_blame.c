// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "cgroup/settings.h"
#include "model/blame_table.h"
#include "source/quota_blame.h"

/* Beyond so many under one quota, a cgroup's time stays with its ancestor. */
#define MAX_VISITS 256
/* A counter that nobody has needed for so long is forgotten. */
#define ROUNDS_KEPT 64

/*
 * What a counter counts: CPU time by a hierarchy's own files, or one of these.
 */
enum {
	BY_THREADS = HIER_NR,
	THROTTLED,
	HAS_QUOTA
};

struct quota_counter {
	struct round_entry entry; /* by what it counts, and the cgroup's path */
	uint64_t read_in; /* a round */
	uint64_t value, gain; /* since it was read before */
	bool has_gain;
};

struct quota_search {
	struct quota_survey *q;
	const struct target *target;
	const struct host *host;
	enum hier cpu;
	struct path victim, limit;
	uint64_t held_ns; /* by @limit */
	int usage_by;
	size_t visits;
	struct culprits spenders;
	int err;
};

struct thread_sum {
	struct buffer *text;
	uint64_t ns;
};

static int add_thread(pid_t tid, void *arg)
{
	struct thread_sum *sum = arg;
	struct schedstat stat;

	if (!file_read(sysroot_path("/proc/%d/schedstat", tid).s, sum->text) &&
	    !cpu_stat_parse_schedstat(sum->text->data, &stat))
		sum->ns += stat.run_ns;
	return 0;
}

static uint64_t read_counter(struct quota_search *in, int what,
			     const char *path)
{
	struct path dir = host_dir(
		in->host, what < HIER_NR ? (enum hier)what : in->cpu, path);
	struct thread_sum sum = { &in->q->text };

	if (!*dir.s)
		return 0;
	if (what == HAS_QUOTA)
		return !!settings_quota_file(in->host, path);
	if (what == BY_THREADS)
		target_list_tasks(dir.s, hier_threads_file(in->cpu), add_thread,
				  &sum);
	else if (what != THROTTLED)
		cpu_stat_usage_at(dir.s, sum.text, &sum.ns);
	else if (!file_read(path_of("%s/cpu.stat", dir.s).s, sum.text))
		cpu_stat_parse_throttled(sum.text->data, &sum.ns);
	return sum.ns;
}

/* Read once a round, however many victims ask. */
static struct quota_counter counter(struct quota_search *in, int what,
				    const char *path)
{
	struct quota_counter *c =
		round_table_get(&in->q->counters, what, path, sizeof(*c));

	if (!c) {
		in->err = -ENOMEM;
		return (struct quota_counter){};
	}
	if (c->read_in != in->q->round) {
		uint64_t value = read_counter(in, what, path);

		c->has_gain = c->read_in;
		c->gain = c->has_gain ? sub_or_zero(value, c->value) : 0;
		c->value = value;
		c->read_in = in->q->round;
		c->entry.round = in->q->counters.round;
	}
	return *c;
}

static int walk_below(struct quota_search *in, const char *path,
		      target_visitor *fn)
{
	struct path dir = host_dir(in->host, in->cpu, path);
	struct target top = { (char *)cgroup_name(path), in->target->host,
			      in->cpu, .depth = 1 };
	struct stat st;

	if (stat(dir.s, &st))
		return 0;
	top.dir[in->cpu] = dir.s;
	top.id[in->cpu] = st.st_ino;
	in->visits = 0;
	target_walk(&top, in->cpu, TARGET_ANY_DEPTH, fn, in);
	return in->err;
}

/*
 * The cgroups' counters include their descendants; a list of threads does not.
 */
static int note_spender(struct quota_search *in, const char *path)
{
	struct culprit spender = { CAT_THROTTLE,
				   CULPRIT_CGROUP,
				   .ns = counter(in, in->usage_by, path).gain,
				   .name = (char *)path,
				   .via = VIA_QUOTA,
				   .marks = CULPRIT_INFERRED };

	for (size_t i = in->spenders.len; in->usage_by != BY_THREADS && i--;) {
		struct culprit *above = &in->spenders.item[i];

		if (cgroup_path_below(path, above->name)) {
			above->ns = sub_or_zero(above->ns, spender.ns);
			break;
		}
	}
	in->err = in->err ?: culprits_append(&in->spenders, &spender);
	return in->err;
}

static int visit_spender(const struct target_entry *entry, void *arg)
{
	struct quota_search *in = arg;

	return ++in->visits > MAX_VISITS ?
		       -E2BIG :
		       note_spender(in, path_of("/%s", entry->name).s);
}

static int list_spenders(struct quota_search *in, const char *limit)
{
	/*
	 * On a hybrid host, only some hierarchies may hold the victim's tasks.
	 */
	in->usage_by = counter(in, HIER_V2, in->victim.s).value ? HIER_V2 :
		       counter(in, HIER_CPUACCT, in->victim.s).value ?
								  HIER_CPUACCT :
								  BY_THREADS;
	culprits_clear(&in->spenders);
	return note_spender(in, limit) ?: walk_below(in, limit, visit_spender);
}

static bool is_shared(const struct quota_search *in, const char *limit)
{
	return !cgroup_path_below(limit, in->victim.s);
}

/* A shared quota's spenders are read even if it is idle, to have a baseline. */
static void consider(struct quota_search *in, const char *path)
{
	uint64_t held_ns;

	if (!counter(in, HAS_QUOTA, path).value)
		return;
	held_ns = counter(in, THROTTLED, path).gain;
	if (is_shared(in, path))
		list_spenders(in, path);
	if (!*in->limit.s || held_ns > in->held_ns) {
		in->limit = path_of("%s", path);
		in->held_ns = held_ns;
	}
}

static int visit_limit(const struct target_entry *entry, void *arg)
{
	struct quota_search *in = arg;

	consider(in, path_of("/%s", entry->name).s);
	return ++in->visits > MAX_VISITS ? -E2BIG : in->err;
}

static void find_limit(struct quota_search *in, bool below)
{
	struct path path = in->victim;

	for (; path.s[0] && path.s[1]; *strrchr(path.s, '/') = '\0')
		consider(in, path.s);
	if (below)
		walk_below(in, in->victim.s, visit_limit);
}

/* Leaves in @spenders who took @lost_ns; nobody, if no CPU time was seen. */
static int divide(struct quota_search *in, uint64_t lost_ns)
{
	struct path name = path_of("%s/%s", in->limit.s,
				   settings_quota_file(in->host, in->limit.s) ?:
					   "cpu.max");
	struct culprit limit = { CAT_THROTTLE, CULPRIT_LIMIT, .ns = lost_ns,
				 .name = name.s };
	double used_ns = 0;

	culprits_clear(&in->spenders);
	if (is_shared(in, in->limit.s) && list_spenders(in, in->limit.s))
		return in->err;
	for_each_culprit(c, &in->spenders)
		used_ns += (double)c->ns;
	if (in->spenders.len && !used_ns) {
		culprits_clear(&in->spenders);
		return 0;
	}
	/* The limit keeps 1 ns at least, and so is always named. */
	for_each_culprit(c, &in->spenders) {
		c->ns = cgroup_path_below(c->name, in->victim.s) ?
				0 :
				min_u64((uint64_t)((double)c->ns / used_ns *
						   (double)lost_ns),
					limit.ns - 1);
		limit.ns -= c->ns;
	}
	culprits_condense(&in->spenders, cgroup_name(in->victim.s),
			  BLAME_TABLE_ENTRIES / 2);
	while (in->spenders.len >= BLAME_TABLE_ENTRIES)
		free(in->spenders.item[--in->spenders.len].name);
	return culprits_append(&in->spenders, &limit);
}

static int carry_on(struct quota_search *in, const struct snapshot *before,
		    struct snapshot *now)
{
	struct blame old = blame_of(&before->cat[CAT_THROTTLE]);
	struct blame_table table = { .last_entry = in->q->last_entry };
	int err = 0;

	if (old.total_ns <= now->cat[CAT_THROTTLE].total_ns) {
		table.known_ns = old.total_ns - old.unknown_ns;
		for_each_culprit(c, &before->culprits)
			if (!err && c->cat == CAT_THROTTLE)
				err = culprits_append(&table.culprits, c);
	}
	err = err ?: blame_table_add(&table, CAT_THROTTLE, &in->spenders);
	err = err ?: blame_table_read(&table, CAT_THROTTLE, now);
	in->q->last_entry = table.last_entry;
	culprits_free(&table.culprits);
	return err;
}

/* Its paths are costly to clear, and most cgroups never get here. */
static int search_limit(struct quota_survey *q, const struct target *victim,
			const struct snapshot *before, struct snapshot *now,
			bool look, uint64_t lost_ns)
{
	enum hier cpu = host_controller(victim->host, HIER_CPU);
	const struct host_mount *mount = &victim->host->mount[cpu];
	struct quota_search search = { q, victim, victim->host, cpu },
			    *in = &search;
	int err = 0;

	if (look) {
		in->victim = path_of("%s%s", mount->root + !mount->root[1],
				     victim->dir[cpu] + strlen(mount->dir));
		if (!*in->victim.s)
			in->victim = path_of("/");
		find_limit(in, q->look_below);
	}
	if (lost_ns && *in->limit.s)
		err = divide(in, lost_ns);
	else
		culprits_clear(&in->spenders);
	if (*in->limit.s || before->cat[CAT_THROTTLE].blamed)
		err = err ?: in->err ?: carry_on(in, before, now);
	culprits_free(&in->spenders);
	return err;
}

int quota_blame(struct quota_survey *q, const struct target *victim,
		const struct snapshot *before, struct snapshot *now)
{
	const struct cat_stat *old = &before->cat[CAT_THROTTLE],
			      *stat = &now->cat[CAT_THROTTLE];
	uint64_t lost_ns =
		old->present ? sub_or_zero(stat->total_ns, old->total_ns) : 0;
	bool look = victim->dir[host_controller(victim->host, HIER_CPU)] &&
		    (lost_ns || !old->present || !victim->depth);

	if (!stat->present || stat->blamed || (!look && !old->blamed))
		return 0;
	return search_limit(q, victim, before, now, look, lost_ns);
}

void quota_survey_next_round(struct quota_survey *q)
{
	if (!(q->round++ % ROUNDS_KEPT))
		round_table_next(&q->counters);
}

void quota_survey_free(struct quota_survey *q)
{
	round_table_free(&q->counters);
	buffer_free(&q->text);
}
