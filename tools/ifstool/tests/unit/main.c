// SPDX-License-Identifier: GPL-2.0-only
/* The main() of every unit test program that does not bring its own. */
#include "tests/unit/unit.h"

static TCase *tests;

void unit_add(const TTest *test)
{
	if (!tests)
		tests = tcase_create("unit");
	tcase_add_test(tests, test);
}

uint64_t unit_random(uint64_t *seed)
{
	uint64_t z;

	*seed += 0x9e3779b97f4a7c15ULL;
	z = (*seed ^ (*seed >> 30)) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
	return z ^ (z >> 31);
}

int __attribute__((weak)) main(void)
{
	Suite *suite = suite_create("ifstool");
	SRunner *runner;
	int failed;

	tcase_set_timeout(tests, 60);
	suite_add_tcase(suite, tests);
	runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed != 0;
}
