/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <check.h>
#include <stdint.h>

void unit_add(const TTest *test);

/* Defines a test and adds it to the program: TEST(name) { ck_assert(...); } */
#define TEST(name)                                                             \
	static void name(int _i);                                              \
	static void __attribute__((constructor)) add_##name(void)              \
	{                                                                      \
		static const TTest test = { #name, name, __FILE__, __LINE__ }; \
		unit_add(&test);                                               \
	}                                                                      \
	static void name(int _i)

/* A repeatable stream of numbers for property tests (splitmix64). */
uint64_t unit_random(uint64_t *seed);

#endif
