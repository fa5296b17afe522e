// SPDX-License-Identifier: GPL-2.0-only
#include "source/kernel/kernel.h"
#include "tests/unit/unit.h"

static struct snapshot s;

TEST(raw)
{
	char text[] =
		"version 1\n"
		"hardirq total_ns=70 self_ns=30 later=x events=5000000001 1024-1280=5000000000 68719476736-inf=1\n"
		"a line from a later kernel\n"
		"steal total_ns=9 self_ns=9\n";
	const struct cat_stat *irq = &s.cat[CAT_HARDIRQ];

	ck_assert_int_eq(kernel_parse_raw(text, &s), 0);
	ck_assert(irq->total_ns == 70 && irq->self_ns == 30);
	ck_assert_uint_eq(hist_events(&irq->hist), irq->events);
	ck_assert_uint_eq(hist_top(&irq->hist)->high_ns, HIST_OPEN);
	ck_assert(s.cat[CAT_STEAL].present && !s.cat[CAT_STEAL].has_events);
	ck_assert(!s.cat[CAT_SMT].present && nr_categories == CAT_KNOWN);
}

TEST(damaged_raw)
{
	char cut[] = "version 1\nhardirq total_ns=7", later[] = "version 2\n";
	char junk[] = "version 1\nhardirq total_ns=x\n", bare[] = "version 1\n";

	ck_assert_int_eq(kernel_parse_raw(cut, &s), -EBADMSG);
	ck_assert_int_eq(kernel_parse_raw(junk, &s), -EBADMSG);
	ck_assert_int_eq(kernel_parse_raw(bare, &s), -EBADMSG);
	ck_assert_int_eq(kernel_parse_raw(later, &s), -EPROTO);
}

TEST(culprits)
{
	char text[] =
		"version 1\narmed 1\n"
		"rundelay total_ns=100 other_ns=10 unknown_ns=5 samples=3 dropped=1 quantum_ns=1000000\n"
		"rundelay kind=cgroup entry=7 id=42 ns=80 samples=2 name=/a\\040ns=1\n"
		"rundelay kind=later entry=8 id=0 ns=5 samples=1 name=x\n";

	ck_assert_int_eq(kernel_parse_culprits(text, &s), 0);
	kernel_fold_unknown_kinds(&s);
	ck_assert_uint_eq(s.culprits.len, 1);
	ck_assert_str_eq(s.culprits.item[0].name, "/a ns=1");
	ck_assert(s.culprits.item[0].ns == 80 && s.culprits.item[0].id == 42);
	ck_assert_uint_eq(blame_of(&s.cat[CAT_RUNDELAY]).other_ns, 15);
}

TEST(changes_replace_only_what_they_name)
{
	char first[] = "version 1\n"
		       "hardirq total_ns=70 events=5 0-64=2 128-256=3\n"
		       "throttle total_ns=9 events=1 0-64=1\n";
	char some[] = "version 1\npartial 1\n"
		      "hardirq total_ns=500 64-128=1 128-256=4\n";
	char none[] = "version 1\npartial 1\n";
	char whole[] = "version 1\nhardirq total_ns=600 events=1 0-64=1\n";
	const struct cat_stat *irq = &s.cat[CAT_HARDIRQ];

	ck_assert_int_eq(kernel_parse_raw(first, &s), 0);
	ck_assert_int_eq(kernel_parse_raw(some, &s), 0);
	ck_assert_int_eq(kernel_parse_raw(none, &s), 0);
	ck_assert(irq->total_ns == 500 && irq->events == 7);
	ck_assert_uint_eq(hist_top(&irq->hist)->count, 4);
	ck_assert(s.cat[CAT_THROTTLE].present);
	ck_assert_uint_eq(s.cat[CAT_THROTTLE].total_ns, 9);

	ck_assert_int_eq(kernel_parse_raw(whole, &s), 0);
	ck_assert(irq->hist.len == 1 && !s.cat[CAT_THROTTLE].present);
}

TEST(a_culprit_takes_the_place_of_the_one_before)
{
	char first[] = "version 1\narmed 1\n"
		       "hardirq kind=irq entry=1 ns=1 place=0 name=eth0\n"
		       "rundelay kind=later entry=1 ns=2 place=0 name=x\n"
		       "rundelay kind=cgroup entry=2 ns=3 place=1 name=/a\n";
	char then[] = "version 1\narmed 1\n"
		      "rundelay kind=cgroup entry=3 ns=4 place=1 name=/b\n"
		      "rundelay kind=cgroup entry=4 ns=5 place=2 name=/c\n";

	ck_assert_int_eq(kernel_parse_culprits(first, &s), 0);
	ck_assert_int_eq(kernel_parse_culprits(then, &s), 0);
	kernel_fold_unknown_kinds(&s);
	ck_assert_uint_eq(s.culprits.len, 3);
	ck_assert_str_eq(s.culprits.item[0].name, "eth0");
	ck_assert_str_eq(s.culprits.item[1].name, "/b");
	ck_assert_str_eq(s.culprits.item[2].name, "/c");
}

TEST(stat_with_a_new_name_and_twin_buckets)
{
	char text[] = "Interference      Total Time (ns)\n"
		      "spinlock          10\n"
		      "lock_wait2        20\n\n"
		      "spinlock distribution\n"
		      "[0 ns, 0 ns)            : 5\n"
		      "[0 ns, 0 ns)            : 2\n\n"
		      "lock_wait2 distribution\n"
		      "[1.02 us, 2.04 us)      : -1\n"
		      "note: odd\n\n";
	const char *odd_line;

	ck_assert_int_eq(kernel_parse_stat(text, &s, &odd_line), 0);
	ck_assert_uint_eq(s.cat[CAT_SPINLOCK].hist.bucket[0].count, 7);
	ck_assert_uint_eq(s.cat[category_find("lock_wait2")].events,
			  UINT32_MAX);
	ck_assert_str_eq(odd_line, "note: odd");
}
