// SPDX-License-Identifier: GPL-2.0-only

#include "util/parse.h"

struct unit {
	const char *name;
	uint64_t scale;
};

int parse_u64_prefix(const char **text, uint64_t *value)
{
	const char *p = *text;
	uint64_t n = 0;

	for (; *p >= '0' && *p <= '9'; p++)
		if (__builtin_mul_overflow(n, 10, &n) ||
		    __builtin_add_overflow(n, *p - '0', &n))
			return -ERANGE;
	if (p == *text)
		return -EINVAL;
	*text = p;
	*value = n;
	return 0;
}

int parse_u64(const char *text, uint64_t *value)
{
	uint64_t n;
	int err = parse_u64_prefix(&text, &n);

	if (err || *text)
		return err ?: -EINVAL;
	*value = n;
	return 0;
}

int parse_i64(const char *text, int64_t *value)
{
	bool negative = *text == '-';
	uint64_t n;
	int err = parse_u64(text + negative, &n);

	if (err || n > (uint64_t)INT64_MAX + negative)
		return err ?: -ERANGE;
	*value = (int64_t)(negative ? -n : n);
	return 0;
}

/* strtod() would also take spaces, nan, inf and hexadecimal. */
static int parse_decimal(const char *text, const char **rest, long double *n)
{
	char *end;

	*n = strtold(text, &end);
	*rest = end;
	if (end == text || end > text + strspn(text, "0123456789+-.eE"))
		return -EINVAL;
	return isfinite((double)*n) ? 0 : -ERANGE;
}

int parse_double(const char *text, double *value)
{
	long double n;
	int err = parse_decimal(text, &text, &n);

	if (err || *text)
		return err ?: -EINVAL;
	*value = (double)n;
	return 0;
}

static int parse_scaled(const char *text, const struct unit *unit,
			uint64_t *value)
{
	long double n;
	int err = parse_decimal(text, &text, &n);

	if (err || signbit(n))
		return err ?: -EINVAL;
	if (text[0] == ' ' && text[1])
		text++;
	while (unit->name && strcasecmp(text, unit->name) != 0)
		unit++;
	if (!unit->name)
		return -EINVAL;
	n = roundl(n * unit->scale);
	/* Leaves room to add a clock reading. */
	if (n >= 0x1p62L)
		return -ERANGE;
	*value = (uint64_t)n;
	return 0;
}

int parse_time(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "", NSEC_PER_SEC },	       { "ns", 1 },
		{ "us", NSEC_PER_USEC },       { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },	       { "m", 60 * NSEC_PER_SEC },
		{ "min", 60 * NSEC_PER_SEC },  { "h", 3600 * NSEC_PER_SEC },
		{ "d", 86400 * NSEC_PER_SEC }, {}
	};

	return parse_scaled(text, units, ns);
}

int parse_size(const char *text, uint64_t *bytes)
{
	static const char *const names[] = {
		"K", "KB", "KiB", "M", "MB", "MiB",
		"G", "GB", "GiB", "T", "TB", "TiB",
	};
	struct unit units[ARRAY_SIZE(names) + 3] = { { "", 1 }, { "B", 1 } };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		units[i + 2] =
			(struct unit){ names[i], 1024ULL << (i / 3 * 10) };
	return parse_scaled(text, units, bytes);
}
