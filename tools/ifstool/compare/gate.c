// SPDX-License-Identifier: GPL-2.0-only
#include "compare/result.h"

#include "model/category.h"
#include "util/parse.h"

#define ANY "any."
#define MAX_RUNS_SUGGESTED 10000

const char *gate_result_name(enum gate_result verdict)
{
	static const char *const names[] = { "pass", "inconclusive",
					     "regression" };

	return names[verdict];
}

static bool copy_trimmed(char *buf, size_t size, const char *from,
			 const char *to)
{
	while (from < to && isspace((unsigned char)*from))
		from++;
	while (from < to && isspace((unsigned char)to[-1]))
		to--;
	if (from == to || (size_t)(to - from) >= size)
		return false;
	snprintf(buf, size, "%.*s", (int)(to - from), from);
	return true;
}

/* "+10%", "-25 %" or "1.5x", as a ratio. */
static bool parse_limit(const char *text, double *limit)
{
	const char *unit = text + strcspn(text, "%xX");
	char number[64];

	if (!*unit || unit[1 + strspn(unit + 1, " \t")] ||
	    !copy_trimmed(number, sizeof(number), text, unit) ||
	    parse_double(number + (number[0] == '+' && number[1] != '-'),
			 limit))
		return false;
	if (*unit == '%')
		*limit = (100 + *limit) / 100;
	return *limit > 0;
}

int gate_add(struct gate *gate, const char *text, struct reason *why)
{
	const char *sign = strrchr(text, '>') ?: strrchr(text, '<');
	struct rule rule = { .text = text, .below = sign && *sign == '<' };

	if (!sign ||
	    !copy_trimmed(rule.metric, sizeof(rule.metric), text, sign))
		return reason_set(
			why, -EINVAL,
			"--fail-if '%s': expected a metric, > or <, and a limit, in quotes: 'softirq.time>+10%%'",
			text);
	if (!parse_limit(sign + 1, &rule.limit))
		return reason_set(
			why, -EINVAL,
			"--fail-if '%s': the limit must be a change above -100%%, such as +10%%, or a ratio, such as 1.5x",
			text);
	return array_push(gate->rules, gate->nr_rules, gate->rule_cap, rule) ?
		       no_memory(why) :
		       0;
}

static bool is_percentile(const struct change *change)
{
	return change->measure >= MEASURE_P50 && change->measure <= MEASURE_MAX;
}

/* Measured in every run, and never an event: nothing whose length could change. */
static bool never_happened(const struct change *change)
{
	const struct figure *base = &change->side[SIDE_BASE],
			    *curr = &change->side[SIDE_CURR];

	return is_percentile(change) && base->measured && curr->measured &&
	       !base->runs.n && !curr->runs.n;
}

static bool rule_covers(const struct rule *rule, const struct change *change)
{
	if (strncasecmp(rule->metric, ANY, strlen(ANY)) != 0)
		return !strcasecmp(rule->metric, change->name);
	return change->series->kind == SERIES_LATENCY &&
	       !never_happened(change) && !change_is_pace(change) &&
	       !strcasecmp(rule->metric + strlen(ANY),
			   measure_name(change->measure));
}

/* Does @metric name something that another source could have measured? */
static bool is_known(const char *metric)
{
	size_t len = strcspn(metric, ".");
	char series[64];

	snprintf(series, sizeof(series), "%.*s", (int)len, metric);
	if (!metric[len] ||
	    (category_find(series) < 0 && strcasecmp(series, "any") != 0 &&
	     strcasecmp(series, TIMELINE_STOLEN) != 0 &&
	     strcasecmp(series, TIMELINE_LOST) != 0))
		return false;
	for (enum measure measure = 0; measure < MEASURE_LEVEL; measure++)
		if (!strcasecmp(metric + len + 1, measure_name(measure)))
			return true;
	return false;
}

static int add_check(struct gate *gate, const struct rule *rule,
		     const struct change *change)
{
	return array_push(
		gate->checks, gate->nr_checks, gate->check_cap,
		(struct check){
			rule, change, GATE_INCONCLUSIVE, { NAN, NAN }, NAN });
}

static int add_checks(struct gate *gate, const struct rule *rule,
		      const struct comparison *cmp, struct reason *why)
{
	size_t before = gate->nr_checks;
	int err = 0;

	for (size_t i = 0; !err && i < cmp->nr_changes; i++)
		if (rule_covers(rule, &cmp->changes[i]))
			err = add_check(gate, rule, &cmp->changes[i]);
	if (!err && gate->nr_checks == before) {
		if (!is_known(rule->metric))
			return reason_set(
				why, -ENOENT,
				"--fail-if '%s': these runs have no metric '%s'; diff without --fail-if lists those that they have",
				rule->text, rule->metric);
		err = add_check(gate, rule, NULL);
	}
	return reason_if(why, err, "out of memory");
}

static enum gate_result side_of_limit(const struct rule *rule,
				      struct interval interval)
{
	/* A ratio that is exactly the limit must not fail by a rounding error. */
	double slack = rule->limit * 1e-12;

	if (rule->below ? interval.hi < rule->limit - slack :
			  interval.lo > rule->limit + slack)
		return GATE_REGRESSION;
	if (rule->below ? interval.lo >= rule->limit - slack :
			  interval.hi <= rule->limit + slack)
		return GATE_PASS;
	return GATE_INCONCLUSIVE;
}

static const char *why_no_ratio(const struct change *change)
{
	if (!change)
		return "neither side measured it";
	if (!change->side[SIDE_BASE].measured)
		return "it was not measured in every base run";
	if (!change->side[SIDE_CURR].measured)
		return "it was not measured in every current run";
	if (change->unlike_parts)
		return "the runs measured different parts of it";
	return isnan(change->ratio) ? "one side or both had no events" : NULL;
}

static void explain_doubt(struct check *check, double alpha)
{
	const struct change *change = check->change;
	const struct moments *base = &change->side[SIDE_BASE].runs;
	const struct moments *curr = &change->side[SIDE_CURR].runs;
	enum gate_result by_bins = side_of_limit(check->rule, change->floor);

	if (by_bins == GATE_INCONCLUSIVE) {
		check->doubt =
			"the buckets do not line up closely enough to tell";
	} else if (isnan(check->interval.lo)) {
		bool rare = min_u64(change->side[SIDE_BASE].nr_runs,
				    change->side[SIDE_CURR].nr_runs) >=
			    COMPARE_MIN_RUNS;

		check->doubt = rare ? "too few runs had any such event" :
				      "too few runs";
		check->runs_needed = rare ? NAN : COMPARE_MIN_RUNS;
	} else if (side_of_limit(check->rule,
				 stats_ratio_interval(base, curr, alpha)) !=
		   GATE_INCONCLUSIVE) {
		check->doubt = "the limit is finer than the buckets";
	} else {
		double needed = stats_runs_needed(base, curr,
						  check->rule->limit, alpha);

		check->doubt = "the change is too close to the limit";
		if (needed > MAX_RUNS_SUGGESTED)
			return;
		check->doubt = "the interval spans the limit";
		check->runs_needed =
			fmax(needed, (double)min_u64(base->n, curr->n) + 1);
	}
}

/* Events that no longer happen have not grown longer. */
static bool vanished(const struct check *check, bool point)
{
	const struct change *change = check->change;

	return change && is_percentile(change) && !check->rule->below &&
	       !change->unlike_parts && change->side[SIDE_BASE].measured &&
	       change->side[SIDE_CURR].measured &&
	       change->side[SIDE_BASE].runs.n &&
	       !change->side[SIDE_CURR].runs.n &&
	       (point || change->side[SIDE_CURR].nr_runs >= COMPARE_MIN_RUNS);
}

static void weigh(struct check *check, double alpha, bool point)
{
	check->doubt = why_no_ratio(check->change);
	if (check->doubt)
		return;
	if (!point)
		check->interval = change_interval(check->change, alpha);
	check->verdict = side_of_limit(
		check->rule, point ? check->change->floor : check->interval);
	if (check->verdict == GATE_INCONCLUSIVE)
		explain_doubt(check, alpha);
}

static void judge(struct check *check, const struct subject *subject,
		  double alpha, bool point)
{
	const char *flaw = subject_flaw(subject);

	if (vanished(check, point))
		check->verdict = GATE_PASS;
	else
		weigh(check, alpha, point);
	if (check->verdict == GATE_PASS && flaw) {
		check->verdict = GATE_INCONCLUSIVE;
		check->doubt = flaw;
	}
}

int gate_judge(struct gate *gate, const struct comparison *cmp,
	       struct reason *why)
{
	int err = 0;

	for (size_t i = 0; !err && i < gate->nr_rules; i++)
		err = add_checks(gate, &gate->rules[i], cmp, why);
	for (size_t i = 0; !err && i < gate->nr_checks; i++) {
		/* Bonferroni: all the intervals hold together 95% of the time. */
		judge(&gate->checks[i], cmp->subject,
		      COMPARE_ALPHA / (double)gate->nr_checks, gate->point);
		if (gate->checks[i].verdict > gate->verdict)
			gate->verdict = gate->checks[i].verdict;
	}
	return err;
}

void gate_free(struct gate *gate)
{
	free(gate->rules);
	free(gate->checks);
	*gate = (struct gate){ 0 };
}
