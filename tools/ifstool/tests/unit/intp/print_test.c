// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "intp/metrics.h"
#include "tests/unit/unit.h"

static struct metric_value values[METRIC_NR];
static char text[4096];

static FILE *prepare(const double *percents)
{
	for (int id = 0; id < METRIC_NR; id++) {
		metric_clear(&values[id]);
		values[id].percent = percents[id];
		values[id].value = percents[id] * 1412.5;
		snprintf(values[id].backend, sizeof(values[id].backend), "b");
	}
	return fmemopen(text, sizeof(text), "w");
}

static void
assert_row(void (*print)(const struct metric_value *, const char *, FILE *),
	   const double *percents, const char *missing, const char *expected)
{
	FILE *out = prepare(percents);

	print(values, missing, out);
	fclose(out);
	ck_assert_str_eq(text, expected);
}

TEST(raw_bandwidth_never_shifts_the_columns)
{
	static const double percents[] = { 1, 2, 3, 4, 5, 6, 7 };

	assert_row(intp_print_meyer, percents, NULL, "1;2;3;4;5;6;7\n");
	assert_row(intp_print_tsv, percents, NULL, "1\t2\t3\t4\t5\t6\t7\n");
}

TEST(meyer_rounds_half_to_even_and_clamps)
{
	static const double percents[] = { 0.5, 1.5, 2.5, 180, 99.5, 0, 100 };

	assert_row(intp_print_meyer, percents, NULL, "0;2;2;100;100;0;100\n");
}

TEST(an_unknown_value_is_never_zero)
{
	static const double percents[] = { 1, 2, 3, NAN, NAN, NAN, 7 };

	assert_row(intp_print_meyer, percents, NULL, "1;2;3;;;;7\n");
	assert_row(intp_print_meyer, percents, "-1", "1;2;3;-1;-1;-1;7\n");
	assert_row(intp_print_tsv, percents, NULL, "1\t2\t3\t--\t--\t--\t7\n");
}

TEST(values_survive_a_capture)
{
	static const double percents[] = { 1.25, NAN, 3, NAN, NAN, NAN, 7 };
	struct metric_value loaded[METRIC_NR];
	struct snapshot reading = {};

	fclose(prepare(percents));
	values[METRIC_MBW].value = 5e9;
	values[METRIC_NETP].degraded = true;
	values[METRIC_CPU].of_target = true;
	ck_assert_int_eq(metric_store(&reading, values), 0);
	ck_assert(metric_load(&reading, loaded));
	ck_assert_double_eq(loaded[METRIC_NETP].percent, 1.25);
	ck_assert_str_eq(metric_status(&loaded[METRIC_NETP]), "degraded");
	ck_assert_str_eq(metric_status(&loaded[METRIC_NETS]), "unavailable");
	ck_assert_str_eq(metric_text(METRIC_MBW, loaded[METRIC_MBW].value).s,
			 "5.00 GB/s");
	ck_assert_str_eq(metric_scope(&loaded[METRIC_CPU]), "target");
	ck_assert_str_eq(metric_scope(&loaded[METRIC_BLK]), "host");
	snapshot_free(&reading);
}
