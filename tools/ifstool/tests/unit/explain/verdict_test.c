// SPDX-License-Identifier: GPL-2.0-only
#include "explain/explain.h"
#include "tests/unit/unit.h"

#define MS NSEC_PER_MSEC

static const struct verdict_limits limits = VERDICT_DEFAULTS;
static struct snapshot delta;
static struct evidence ev;
static struct verdict verdict;

static void lose(int cat, uint64_t events, uint64_t each_ns)
{
	delta.cat[cat].present = true;
	delta.cat[cat].total_ns += events * each_ns;
	hist_add_index(&delta.cat[cat].hist, hist_index(each_ns), events);
	blame_make(&delta.cat[cat]);
	delta.cat[cat].blame->total_ns += events * each_ns;
	delta.cat[cat].blame->unknown_ns += (int64_t)(events * each_ns);
}

static void blame(enum culprit_kind kind, const char *name, uint64_t ns)
{
	culprits_append(&delta.culprits,
			&(struct culprit){ CAT_RUNDELAY, kind, .ns = ns,
					   .name = (char *)name });
	blame_make(&delta.cat[CAT_RUNDELAY]);
	delta.cat[CAT_RUNDELAY].blame->unknown_ns -= (int64_t)ns;
}

static void end_second(void)
{
	delta.span_ns = NSEC_PER_SEC;
	ck_assert_int_eq(
		evidence_add(&ev, &delta, ev.sum.span_ns + delta.span_ns), 0);
	snapshot_clear(&delta);
}

static void expect(const char *cause, const char *headline)
{
	struct phrase line;

	end_second();
	verdict_reach(&verdict, &ev, &limits);
	line = verdict_headline(&verdict, "shop", NULL);
	ck_assert_str_eq(line.s, headline);
	ck_assert_str_eq(verdict.cause->name, cause);
}

TEST(neighbours_count_together_against_its_own_threads)
{
	lose(CAT_RUNDELAY, 100, 10 * MS);
	blame(CULPRIT_SELF, "self", 400 * MS);
	blame(CULPRIT_CGROUP, "/a", 350 * MS);
	blame(CULPRIT_CGROUP, "/b", 250 * MS);
	expect("neighbour", "a took 35% of the 1.00 s that shop lost");
}

TEST(waking_from_idle_is_nobodys_fault)
{
	lose(CAT_RUNDELAY, 2000, MS / 10);
	blame(CULPRIT_IDLE, "idle", 190 * MS);
	expect("quiet", "quiet: shop lost 200 ms in 1.00 s");
}

TEST(steal_is_the_hypervisors)
{
	lose(CAT_RUNDELAY, 1, MS);
	delta.cat[CAT_STEAL] = (struct cat_stat){ true, .total_ns = 300 * MS };
	expect("hypervisor", "the hypervisor took 300 ms from shop");
}

TEST(sleep_is_no_loss)
{
	lose(CAT_RUNDELAY, 1, MS);
	lose(CAT_SLEEP, 1, 900 * MS);
	expect("quiet", "quiet: shop lost 1.00 ms in 1.00 s");
}

TEST(no_data_is_not_quiet)
{
	expect("quiet", "no verdict: nothing that shop can lose was measured");
	ck_assert(!verdict.certain);
}

TEST(one_long_stall_counts_in_a_long_quiet_span)
{
	for (int i = 0; i < 100; i++)
		end_second();
	lose(CAT_RUNDELAY, 1, 200 * MS);
	blame(CULPRIT_CGROUP, "/cron", 200 * MS);
	expect("neighbour",
	       "cron took 100% of the 200 ms that shop lost in a spike of rundelay");
}

TEST(a_marked_spike_beats_the_background_and_waits_for_late_blame)
{
	evidence_mark(&ev, CAT_WAKELAT, NSEC_PER_SEC, 2 * NSEC_PER_SEC);
	lose(CAT_RUNDELAY, 500, MS);
	blame(CULPRIT_CGROUP, "/steady", 500 * MS);
	end_second();
	lose(CAT_RUNDELAY, 1, 20 * MS);
	end_second();
	blame(CULPRIT_CGROUP, "/cron", 20 * MS);
	expect("neighbour",
	       "cron took 100% of the 20.0 ms that shop lost in a spike of rundelay");
}
