// SPDX-License-Identifier: GPL-2.0-only

#include "source/procfs/procfs.h"
#include "util/parse.h"

/* Fields of /proc/TID/stat. */
#define STAT_STATE 3
#define STAT_STARTTIME 22

#define SLOW_LIST_NS (10 * NSEC_PER_MSEC)

struct thread_listing {
	struct threads *threads;
	struct subtree_node *node;
	size_t hidden;
};

static int read_schedstat(struct threads *threads, pid_t tid,
			  struct schedstat *stat)
{
	return file_read(sysroot_path("/proc/%d/schedstat", tid).s, &threads->text) ?:
		       cpu_stat_parse_schedstat(threads->text.data, stat);
}

bool thread_is_readable(struct threads *threads, const char *tid)
{
	struct schedstat stat;

	return !file_read(sysroot_path("/proc/%s/schedstat", tid).s,
			  &threads->text) &&
	       !cpu_stat_parse_schedstat(threads->text.data, &stat);
}

static int add_thread(pid_t tid, void *arg)
{
	struct thread_listing *listing = arg;
	struct threads *threads = listing->threads;
	struct schedstat stat;
	struct thread *t;

	if (tid <= 0 || read_schedstat(threads, tid, &stat)) {
		listing->hidden++;
		return 0;
	}
	if (array_reserve(threads->listed, threads->cap, threads->nr + 1))
		return -ENOMEM;
	t = round_table_get(&threads->all, tid, hier_name(listing->node->hier),
			    sizeof(*t));
	if (!t || t->entry.round == threads->all.round)
		return t ? 0 : -ENOMEM;
	/* Its number was used again. */
	if (stat.run_ns < t->now.run_ns || stat.wait_ns < t->now.wait_ns)
		*t = (struct thread){ t->entry };
	t->hier = listing->node->hier;
	t->tid = tid;
	t->before = t->now;
	t->now = stat;
	t->last_node = t->node;
	t->node = listing->node;
	t->entry.round = threads->all.round;
	threads->listed[threads->nr++] = t;
	return 0;
}

int threads_list(struct threads *threads, struct subtree_node *node,
		 size_t *hidden)
{
	struct thread_listing listing = { threads, node };
	int err = target_list_tasks(node->dir, hier_threads_file(node->hier),
				    add_thread, &listing);

	/* A list that cannot be read is not an empty one. */
	*hidden = listing.hidden + !!err;
	return err == -ENOMEM ? err : 0;
}

void threads_catch_up(struct threads *threads, size_t first)
{
	if (clock_ns(CLOCK_BOOTTIME) - threads->now_boot_ns < SLOW_LIST_NS)
		return;
	for (size_t i = first; i < threads->nr; i++) {
		struct thread *t = threads->listed[i];
		struct schedstat stat;

		if (t->last_node && thread_was_active(t) &&
		    !read_schedstat(threads, t->tid, &stat) &&
		    stat.run_ns >= t->now.run_ns &&
		    stat.wait_ns >= t->now.wait_ns)
			t->now = stat;
	}
}

/* The text from that field on, or NULL. */
static const char *stat_field(struct threads *threads, pid_t tid, int number)
{
	const char *field;

	if (file_read(sysroot_path("/proc/%d/stat", tid).s, &threads->text))
		return NULL;
	/* Field 2, the name, ends at the last parenthesis. */
	field = strrchr(threads->text.data, ')');
	for (int i = 2; field && i < number; i++) {
		field = strchr(field, ' ');
		if (field)
			field++;
	}
	return field;
}

bool thread_is_newborn(struct threads *threads, const struct thread *t)
{
	uint64_t tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK), ticks;
	const char *field = stat_field(threads, t->tid, STAT_STARTTIME);

	return field && !parse_u64_prefix(&field, &ticks) &&
	       ticks >= threads->before_boot_ns / tick_ns;
}

bool thread_is_runnable(struct threads *threads, const struct thread *t)
{
	const char *field = stat_field(threads, t->tid, STAT_STATE);

	return field && *field == 'R';
}

void threads_next_round(struct threads *threads)
{
	round_table_next(&threads->all);
	threads->nr = 0;
	threads->before_boot_ns = threads->now_boot_ns;
	threads->now_boot_ns = clock_ns(CLOCK_BOOTTIME);
}

void threads_free(struct threads *threads)
{
	round_table_free(&threads->all);
	free(threads->listed);

	buffer_free(&threads->text);
}
