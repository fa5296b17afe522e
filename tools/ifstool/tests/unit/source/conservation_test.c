// SPDX-License-Identifier: GPL-2.0-only
/*
 * A made-up kernel whose cgroups come, nest, are renamed and go, while tasks
 * move among them and lose time. What the exporter's pages and a recursive
 * capture say of own time must add up to what the root lost, to the nanosecond.
 */
#include <search.h>

#include "capture/capture.h"
#include "export/counters.h"
#include "source/kernel/source.c" /* NOLINT: nothing else would link it in */
#include "source/sampler.h"
#include "tests/unit/mock_tree.h"

#define GROUPS 24
#define TASKS 8
#define NAMES 4 /* so few that names come back */
#define LOST "ifs_lost_seconds_total{"
#define EVENTS "ifs_event_duration_seconds_count{"

struct group {
	bool alive, garbled;
	int parent;
	char name;
	uint64_t total_ns, self_ns, events;
};

/* A series as Prometheus follows it. */
struct series {
	char *name;
	double last, increase;
	uint64_t page; /* the last that had it */
};

static struct {
	uint64_t seed, buried;
	struct group group[GROUPS];
	int task[TASKS];
	struct sampler *sampler;
	struct counters counters;
	struct scrapers scrapers;
	struct capture_writer *writer;
	struct series series[4096];
	size_t nr_series;
	uint64_t pages;
} w;

static int pick(int below)
{
	return (int)(unit_random(&w.seed) % below);
}

static int pick_alive(void)
{
	int g;

	do {
		g = pick(GROUPS);
	} while (!w.group[g].alive);
	return g;
}

static struct path file_of(int g, const char *file)
{
	char below[4 * GROUPS], *at = below + sizeof(below) - 1;
	struct path path;

	for (*at = '\0'; g; g = w.group[g].parent) {
		*--at = w.group[g].name;
		*--at = '/';
	}
	snprintf(path.s, sizeof(path.s), CG "/top%s%s", at, file);
	return path;
}

static void publish(int g)
{
	const struct group *group = &w.group[g];

	tree_write(file_of(g, "/interference.raw").s,
		   group->garbled ? "?%.0s" :
				    "version 1\n%s total_ns=%" PRIu64
				    " self_ns=%" PRIu64 " events=%" PRIu64
				    " 1024-1280=%" PRIu64 "\n",
		   "rundelay", group->total_ns, group->self_ns, group->events,
		   group->events);
}

static bool has_child(int parent, char name)
{
	for (int g = 1; g < GROUPS; g++)
		if (w.group[g].alive && w.group[g].parent == parent &&
		    (!name || w.group[g].name == name))
			return true;
	return false;
}

static void create(int parent, char name)
{
	int g = pick(GROUPS);

	if (w.group[g].alive || has_child(parent, name))
		return;
	w.group[g] = (struct group){ true, false, parent, name };
	publish(g);
}

static void move_folder(const struct path *from, const char *to)
{
	ck_assert_int_eq(rename(sysroot_path("%s", from->s).s,
				sysroot_path("%s", to).s),
			 0);
}

static void rename_group(int g, char name)
{
	struct path from = file_of(g, "");

	if (!g || has_child(w.group[g].parent, name))
		return;
	w.group[g].name = name;
	move_folder(&from, file_of(g, "").s);
}

/* The folder is kept elsewhere, since a cgroup's inode is never used again. */
static void remove_group(int g)
{
	struct path from = file_of(g, "");
	char grave[32];

	if (!g || has_child(g, 0))
		return;
	for (int t = 0; t < TASKS; t++)
		if (w.task[t] == g)
			w.task[t] = w.group[g].parent;
	w.group[g].alive = false;
	snprintf(grave, sizeof(grave), "/%" PRIu64, w.buried++);
	move_folder(&from, grave);
}

static void lose_time(int g, uint64_t ns)
{
	w.group[g].self_ns += ns;
	for (bool last = false; !last; g = w.group[g].parent) {
		w.group[g].total_ns += ns;
		w.group[g].events++;
		last = !g;
	}
}

static void act(void)
{
	char name = (char)('a' + pick(NAMES));

	switch (pick(10)) {
	case 0:
	case 1:
		create(pick_alive(), name);
		break;
	case 2:
		remove_group(pick_alive());
		break;
	case 3:
		rename_group(pick_alive(), name);
		break;
	case 4:
	case 5:
		w.task[pick(TASKS)] = pick_alive();
		break;
	default:
		lose_time(w.task[pick(TASKS)], 1 + pick(50000000));
	}
}

static int on_sample(void *ctx, struct watched *cg,
		     const struct snapshot *before,
		     const struct snapshot *delta)
{
	const struct identity id = { cg->name, "", "", "", "" };

	if (delta)
		ck_assert_int_eq(
			counters_sample(&w.counters, cg->user, cg->own), 0);
	else
		cg->user = counters_add(&w.counters, &id, &cg->now);
	return capture_write(w.writer, cg->name, &cg->now, before);
}

static void on_drop(void *ctx, struct watched *cg, bool gone)
{
	if (!gone || !cg->user)
		return;
	counters_remove(&w.counters, cg->user);
	capture_write_gone(w.writer, cg->name);
}

/* Only growth between two scrapes in a row counts, as for increase(). */
static void scrape_line(char *line)
{
	char *space = strrchr(line, ' ');
	double value = strtod(space, NULL);
	struct series *s = w.series;

	*space = '\0';
	while (s < w.series + w.nr_series && strcmp(s->name, line) != 0)
		s++;
	if (s == w.series + w.nr_series) {
		ck_assert_uint_lt(++w.nr_series, ARRAY_SIZE(w.series));
		*s = (struct series){ strdup(line) };
	} else if (s->page == w.pages - 1) {
		ck_assert_msg(value >= s->last, "%s fell", line);
		s->increase += value - s->last;
	}
	s->last = value;
	s->page = w.pages;
}

static void scrape(void)
{
	struct prometheus_page page = { &w.counters, .max_series = 20000,
					.source = "test" };
	struct buffer text = {};

	ck_assert_int_eq(prometheus_write(&page, &text), 0);
	w.pages++;
	for (char *line, *rest = text.data; (line = strsep(&rest, "\n"));)
		if (!strncmp(line, LOST, strlen(LOST)) ||
		    !strncmp(line, EVENTS, strlen(EVENTS)))
			scrape_line(line);
	buffer_free(&text);
	scrapers_served(&w.scrapers, 1, w.counters.clock.page, 0);
}

static void take_round(bool garble, bool scraped)
{
	struct reason why = {};

	for (int g = 0; g < GROUPS; g++) {
		w.group[g].garbled = garble && !pick(12);
		if (w.group[g].alive)
			publish(g);
	}
	ck_assert_msg(!sampler_round(w.sampler, &why), "%s", why.text);
	scrapers_report(&w.scrapers, 0, &w.counters.clock);
	ck_assert_int_eq(counters_end_round(&w.counters), 0);
	if (scraped)
		scrape();
}

static double increase_of(const char *metric)
{
	double sum = 0;

	for (size_t i = 0; i < w.nr_series; i++)
		if (!strncmp(w.series[i].name, metric, strlen(metric)))
			sum += w.series[i].increase;
	return sum;
}

static void check_capture(const char *path)
{
	struct capture capture = {};
	struct reason why = {};
	uint64_t own_ns = 0;

	ck_assert_msg(!capture_read(&capture, path, NULL, NULL, &why), "%s",
		      why.text);
	for (size_t i = 0; i < capture.nr_cgroups; i++)
		own_ns += capture.cgroup[i]->sum.cat[CAT_RUNDELAY].self_ns;
	ck_assert_uint_eq(own_ns, w.group[0].total_ns);
	ck_assert_uint_eq(capture.cgroup[0]->sum.cat[CAT_RUNDELAY].total_ns,
			  own_ns);
	capture_free(&capture);
}

static void play(uint64_t seed, unsigned int max_depth, bool garble)
{
	const char *top = "top";
	const struct selection selection = {
		{ &top, 1 }, .max_depth = max_depth ?: TARGET_ANY_DEPTH
	};
	const struct sampler_hooks hooks = { on_sample, NULL, on_drop };
	struct path capture = sysroot_path("/%" PRIu64 ".csv", seed);
	struct reason why = {};

	tree_delete(CG "/top");
	w = (typeof(w)){ seed, w.buried, .group[0].alive = true };
	publish(0);
	ck_assert_int_eq(
		counters_init(&w.counters, 2, prometheus_room(20000, 0)), 0);
	ck_assert_int_eq(capture_create(&w.writer, capture.s, NULL, true, &why),
			 0);
	ck_assert_int_eq(sampler_open(&w.sampler, &selection, NULL,
				      SOURCE_OWN_DETAIL, &hooks, &why),
			 0);
	take_round(false, true);
	for (int round = 0; round < 40; round++) {
		for (int n = pick(25); n--;)
			act();
		take_round(garble, pick(3));
	}
	for (int round = 0; round < 3; round++)
		take_round(false, true);
	ck_assert_uint_gt(w.group[0].total_ns, NSEC_PER_SEC);
	ck_assert_double_eq_tol(increase_of(LOST),
				(double)w.group[0].total_ns / 1e9, 5e-10);
	ck_assert_double_eq(increase_of(EVENTS), (double)w.group[0].events);
	sampler_close(w.sampler);
	capture_write_end(w.writer);
	ck_assert_int_eq(capture_close(w.writer, &why), 0);
	check_capture(capture.s);
	counters_free(&w.counters);
	while (w.nr_series)
		free(w.series[--w.nr_series].name);
}

static void play_seeds(uint64_t first, unsigned int max_depth, bool garble)
{
	struct host *host = tree_open();

	msg_set_silent(true);
	for (uint64_t seed = first; seed < first + 8; seed++)
		play(seed, max_depth, garble);
	tree_close(host);
}

TEST(own_times_add_up_to_the_roots_total)
{
	play_seeds(1, 0, false);
}

TEST(and_when_only_two_levels_are_followed)
{
	play_seeds(101, 2, false);
}

TEST(and_when_readings_fail)
{
	play_seeds(201, 0, true);
}
