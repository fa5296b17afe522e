// SPDX-License-Identifier: GPL-2.0-only
/* Seeded trials of the whole gate, on runs whose true change is known. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "compare/result.h"
#include "model/category.h"
#include "tests/unit/unit.h"

#define TRIALS 1000
#define NOISE 0.10

struct trial {
	const char *rule;
	int runs;
	double change;
	int categories;
	bool skewed;
};

struct tally {
	int verdicts[GATE_REGRESSION + 1];
	int covered; /* trials whose first interval held the true ratio */
	double runs_needed; /* in the last trial */
};

static double uniform(uint64_t *seed)
{
	return ((double)(unit_random(seed) >> 11) + 0.5) / 0x1p53;
}

static double noise(const struct trial *trial, uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	double normal = radius * cos(2 * M_PI * uniform(seed));

	return trial->skewed ? exp(NOISE * normal) : 1 + NOISE * normal;
}

static void add_run(struct run_set *set, const struct trial *trial,
		    double scale, uint64_t *seed)
{
	struct timeline *run = timeline_new("a", 0);

	timeline_step(run, 0, NSEC_PER_SEC);
	for (int i = 0; i < (trial->categories ?: 1); i++)
		series_add_time(
			timeline_series(
				run,
				category_name((CAT_SOFTIRQ + i) % CAT_KNOWN),
				SERIES_LATENCY),
			(uint64_t)(1e7 * scale * noise(trial, seed)));
	ck_assert_int_eq(run_set_add(set, run, true), 0);
}

static void run_trial(const struct trial *trial, struct tally *tally,
		      uint64_t *seed)
{
	struct subject *subject = calloc(1, sizeof(*subject));
	struct result result = {
		.all = { .nr_sides = 2,
			 .subjects = subject,
			 .nr_subjects = 1,
			 .nr_shown = 1 },
	};
	struct interval interval;

	for (int i = 0; i < trial->runs; i++) {
		add_run(&subject->side[SIDE_BASE], trial, 1, seed);
		add_run(&subject->side[SIDE_CURR], trial, 1 + trial->change,
			seed);
	}
	ck_assert_int_eq(gate_add(&result.gate,
				  trial->rule ?: "softirq.time>+10%", NULL),
			 0);
	ck_assert_int_eq(result_draw(&result, PER_SECOND, NULL), 0);
	interval = result.gate.checks->interval;
	tally->verdicts[result.gate.verdict]++;
	tally->covered += interval.lo <= 1 + trial->change &&
			  1 + trial->change <= interval.hi;
	tally->runs_needed = result.gate.checks->runs_needed;
	result_free(&result);
}

/* Run the program itself to see the tallies. */
static struct tally tally_of(struct trial trial)
{
	struct tally tally = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < TRIALS; i++)
		run_trial(&trial, &tally, &seed);
	printf("%s, %d runs, true change %+.0f%%%s: %d pass, %d inconclusive, %d fail, %d covered\n",
	       trial.rule ?: "one metric", trial.runs, 100 * trial.change,
	       trial.skewed ? ", log-normal" : "", tally.verdicts[GATE_PASS],
	       tally.verdicts[GATE_INCONCLUSIVE],
	       tally.verdicts[GATE_REGRESSION], tally.covered);
	fflush(stdout);
	return tally;
}

static int percent(struct trial trial, enum gate_result verdict)
{
	int nr = tally_of(trial).verdicts[verdict];

	/* Rounded against the claim that each caller makes. */
	return nr < TRIALS / 2 ? (100 * nr + TRIALS - 1) / TRIALS :
				 100 * nr / TRIALS;
}

TEST(a_change_within_the_limit_rarely_fails)
{
	ck_assert_int_le(percent((struct trial){ .runs = 10 }, GATE_REGRESSION),
			 5);
	ck_assert_int_le(percent((struct trial){ .runs = 10, .change = 0.09 },
				 GATE_REGRESSION),
			 5);
	ck_assert_int_le(percent((struct trial){ .runs = 10,
						 .change = 0.09,
						 .skewed = true },
				 GATE_REGRESSION),
			 5);
	ck_assert_int_le(percent((struct trial){ .runs = 3, .change = 0.09 },
				 GATE_REGRESSION),
			 5);
}

TEST(a_change_past_the_limit_rarely_passes)
{
	ck_assert_int_le(percent((struct trial){ .runs = 10, .change = 0.11 },
				 GATE_PASS),
			 5);
}

TEST(half_as_much_again_fails)
{
	ck_assert_int_ge(percent((struct trial){ .runs = 10, .change = 0.5 },
				 GATE_REGRESSION),
			 95);
}

TEST(forty_runs_pass_no_change)
{
	ck_assert_int_ge(percent((struct trial){ .runs = 40 }, GATE_PASS), 95);
}

/* Uncorrected, about a quarter of these would fail. */
TEST(many_metrics_at_the_limit_rarely_fail)
{
	struct trial trial = { "any.time>+10%", 10, 0.10, CAT_KNOWN };

	ck_assert_int_le(percent(trial, GATE_REGRESSION), 5);
}

TEST(the_interval_holds_the_truth_95_times_in_100)
{
	struct tally tally =
		tally_of((struct trial){ .runs = 10, .change = -0.64 });

	ck_assert_int_ge(tally.covered, 930);
	ck_assert_int_le(tally.covered, 970);
}

TEST(two_runs_decide_nothing)
{
	struct tally tally = tally_of((struct trial){ .runs = 2, .change = 9 });

	ck_assert_int_eq(tally.verdicts[GATE_INCONCLUSIVE], TRIALS);
	ck_assert_double_eq(tally.runs_needed, COMPARE_MIN_RUNS);
}

TEST(the_runs_suggested_settle_it_four_times_in_five)
{
	const struct moments side = { 11, 1, 10 * NOISE * NOISE };
	struct trial trial = { .runs = (int)stats_runs_needed(&side, &side, 1.1,
							      COMPARE_ALPHA) };
	int passed = percent(trial, GATE_PASS);

	ck_assert_int_ge(passed, 76);
	ck_assert_int_le(passed, 86);
}

TEST(rules_are_read_as_people_type_them)
{
	static const char *const same[] = { "a.time>+50%", "a.time>50%",
					    " a.time > +50 % ", "a.time>1.5x",
					    "a.time>+50.0%" };
	static const char *const bad[] = { "",
					   "a.time",
					   ">5%",
					   "a.time>",
					   "a.time>10",
					   "a.time>-100%",
					   "a.time>nan%",
					   "a.time>5%%",
					   "a.time>+-5%",
					   "a.time>0x",
					   "a.time>5ms" };
	struct gate gate = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(same); i++) {
		ck_assert_int_eq(gate_add(&gate, same[i], NULL), 0);
		ck_assert_str_eq(gate.rules[i].metric, "a.time");
		ck_assert_double_eq(gate.rules[i].limit, 1.5);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(gate_add(&gate, bad[i], NULL) == -EINVAL,
			      "took '%s'", bad[i]);
	gate_free(&gate);
}
