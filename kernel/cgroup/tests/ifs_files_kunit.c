// SPDX-License-Identifier: GPL-2.0-only
/* The labels of interference.stat. */
#include <kunit/test.h>

#include "../ifs.h"

static void labels_cut_to_two_decimals(struct kunit *test)
{
	static const struct {
		u64 low_ns;
		const char *label;
	} cases[] = {
		{ 0, "[0 ns, 64 ns)" },
		{ 256, "[256 ns, 512 ns)" },
		{ 512, "[512 ns, 1.02 us)" },
		{ 2048, "[2.04 us, 4.09 us)" },
		{ 524288, "[524.28 us, 1.04 ms)" },
		{ 33554432, "[33.55 ms, 67.10 ms)" },
		{ 536870912, "[536.87 ms, 1.07 s)" },
		{ 34359738368, "[34.35 s, 68.71 s)" },
		{ 68719476736, "[68.71 s .... )" },
	};
	char label[IFS_LABEL_SIZE];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		ifs_bucket_label(label, cases[i].low_ns);
		KUNIT_EXPECT_STREQ(test, label, cases[i].label);
	}
}

static struct kunit_case files_cases[] = { KUNIT_CASE(
						   labels_cut_to_two_decimals),
					   {} };

static struct kunit_suite files_suite = {
	.name = "cgroup_ifs_files",
	.test_cases = files_cases,
};

kunit_test_suite(files_suite);
