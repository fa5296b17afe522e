// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>

#include "util/options.h"
#include "util/parse.h"
#include "util/text.h"

#define MAX_OPTIONS 96
#define LONG_ONLY 256 /* getopt's value for option i is this + i */
#define HELP_COLUMN 28
#define HELP_WIDTH 79

struct flat {
	struct opt opt[MAX_OPTIONS];
	struct option longs[MAX_OPTIONS + 1];
	char letters[2 * MAX_OPTIONS + 3];
	int len;
};

const char *opt_flag(const char *text, void *field)
{
	*(bool *)field = true;
	return NULL;
}

const char *opt_string(const char *text, void *field)
{
	*(const char **)field = text;
	return *text ? NULL : "a value that is not empty";
}

const char *opt_strings(const char *text, void *field)
{
	struct strings *list = field;

	if (array_reserve(list->item, list->cap, list->len + 1))
		return "fewer values: out of memory";
	return opt_string(text, &list->item[list->len++]);
}

const char *opt_u64(const char *text, void *field)
{
	return parse_u64(text, field) ? "a whole number" : NULL;
}

const char *opt_count(const char *text, void *field)
{
	if (parse_u64(text, field) || !*(uint64_t *)field)
		return "a whole number above 0";
	return NULL;
}

const char *opt_double(const char *text, void *field)
{
	return parse_double(text, field) ? "a number" : NULL;
}

const char *opt_time_or_zero(const char *text, void *field)
{
	return parse_time(text, field) ? "a time such as 30, 0.1, 100ms or 5m" :
					 NULL;
}

const char *opt_time(const char *text, void *field)
{
	if (parse_time(text, field) || !*(uint64_t *)field)
		return "a time above 0, such as 30, 0.1, 100ms or 5m";
	return NULL;
}

const char *opt_interval(const char *text, void *field)
{
	if (parse_time(text, field) || *(uint64_t *)field < NSEC_PER_MSEC)
		return "a time of at least 1ms, such as 1, 0.1 or 100ms";
	return NULL;
}

const char *opt_size(const char *text, void *field)
{
	return parse_size(text, field) ? "a size such as 4096, 64K or 1G" :
					 NULL;
}

static void add_table(struct flat *flat, const struct opt *opt, size_t base)
{
	for (; (opt->name || opt->letter || opt->group) &&
	       flat->len < MAX_OPTIONS;
	     opt++) {
		if (opt->group) {
			add_table(flat, opt->group, base + opt->offset);
			continue;
		}
		flat->opt[flat->len] = *opt;
		flat->opt[flat->len++].offset += base;
	}
}

static void flatten(struct flat *flat, const struct opt *table, bool in_order)
{
	static const struct opt help[] = {
		{ 'h', "help", .help = "show this help" },
		{},
	};
	char *letter = stpcpy(flat->letters, in_order ? "+:" : ":");
	struct option *longs = flat->longs;

	if (table)
		add_table(flat, table, 0);
	add_table(flat, help, 0);
	for (int i = 0; i < flat->len; i++) {
		const struct opt *opt = &flat->opt[i];

		if (opt->name)
			*longs++ = (struct option){ opt->name, !!opt->arg, NULL,
						    LONG_ONLY + i };
		if (opt->letter)
			*letter++ = opt->letter;
		if (opt->letter && opt->arg)
			*letter++ = ':';
	}
}

static const struct opt *find(const struct flat *flat, int value)
{
	for (int i = 0; value && i < flat->len; i++)
		if (value == LONG_ONLY + i || value == flat->opt[i].letter)
			return &flat->opt[i];
	return NULL;
}

static struct short_text spell(const struct opt *opt)
{
	return opt->name ? short_text("--%s", opt->name) :
			   short_text("-%c", opt->letter);
}

static int complain(const struct flat *flat, const char *word)
{
	const struct opt *opt = find(flat, optopt);

	if (opt && opt->arg)
		msg_error("%s needs a value (%s)", spell(opt).s, opt->arg);
	else if (opt)
		msg_error("%s takes no value", spell(opt).s);
	else if (optopt)
		msg_error("unknown option '-%c'; see --help", optopt);
	else
		msg_error("unknown option '%s'; see --help", word);
	return OPTIONS_BAD;
}

int options_parse(const struct opt *table, void *config, int argc, char **argv,
		  bool in_order)
{
	struct flat flat = {};

	flatten(&flat, table, in_order);
	optind = 0;
	for (;;) {
		int c = getopt_long(argc, argv, flat.letters, flat.longs, NULL);
		const struct opt *opt = find(&flat, c);
		const char *expected;

		if (c == -1)
			return optind;
		if (!opt)
			return complain(&flat, argv[optind - 1]);
		if (!opt->parse)
			return OPTIONS_HELP;
		expected = opt->parse(optarg, (char *)config + opt->offset);
		if (expected) {
			msg_error("%s '%s': expected %s", spell(opt).s,
				  optarg ?: "", expected);
			return OPTIONS_BAD;
		}
	}
}

static void print_wrapped(const char *text, int column, FILE *out)
{
	if (column > HELP_COLUMN - 2) {
		fputc('\n', out);
		column = 0;
	}
	for (; *text; column = 0) {
		int len = (int)text_wrap(text, HELP_WIDTH - HELP_COLUMN);

		fprintf(out, "%*s%.*s\n", HELP_COLUMN - column, "", len, text);
		text += len + strspn(text + len, " ");
	}
}

void options_print(const struct opt *table, FILE *out)
{
	struct flat flat = {};

	flatten(&flat, table, false);
	for (int i = 0; i < flat.len; i++) {
		const struct opt *opt = &flat.opt[i];
		int column = opt->letter && opt->name ?
				     fprintf(out, "  -%c, ", opt->letter) :
				     fprintf(out, opt->name ? "      " : "  ");

		column += fprintf(out, "%s%s%s", spell(opt).s,
				  opt->arg ? " " : "", opt->arg ?: "");
		print_wrapped(opt->help, column, out);
	}
}
