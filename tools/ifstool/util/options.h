/* SPDX-License-Identifier: GPL-2.0-only */
/* One table of options drives both parsing and --help. */
#ifndef UTIL_OPTIONS_H
#define UTIL_OPTIONS_H

#include "util/base.h"

/*
 * Stores @text (NULL for a flag) in @field. Returns NULL, or what was expected
 * instead, such as "a whole number".
 */
typedef const char *opt_parser(const char *text, void *field);

struct opt {
	char letter; /* 0: long form only */
	const char *name; /* NULL: the letter only */
	const char *arg; /* its name in --help; NULL for a flag */
	opt_parser *parse;
	size_t offset; /* of the field in the command's configuration */
	const char *help; /* wrapped when printed */
	const struct opt *group;
};

/*
 * A table ends with {}:
 *	{ 'd', "duration", "SEC", opt_time, offsetof(struct config, ns), "..." },
 * OPT_GROUP splices in a shared table whose offsets are within one member.
 */
#define OPT_GROUP(table, at)                     \
	{                                        \
		.offset = (at), .group = (table) \
	}

struct strings {
	const char **item;
	size_t len, cap;
};

opt_parser opt_flag; /* bool */
opt_parser opt_string; /* const char *, not empty */
opt_parser opt_strings; /* struct strings: the option may repeat */
opt_parser opt_u64; /* uint64_t */
opt_parser opt_count; /* uint64_t, at least 1 */
opt_parser opt_double; /* double */
opt_parser opt_time; /* uint64_t ns, above 0 */
opt_parser opt_time_or_zero; /* uint64_t ns */
opt_parser opt_interval; /* uint64_t ns, at least 1 ms */
opt_parser opt_size; /* uint64_t bytes */

#define OPTIONS_HELP (-1)
#define OPTIONS_BAD (-2)

/*
 * Returns the index in @argv of the first operand, OPTIONS_HELP for -h or
 * --help, or OPTIONS_BAD after printing a message. With @in_order, options end
 * at the first operand.
 */
int options_parse(const struct opt *table, void *config, int argc, char **argv,
		  bool in_order);

void options_print(const struct opt *table, FILE *out);

#endif
