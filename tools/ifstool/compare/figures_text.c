// SPDX-License-Identifier: GPL-2.0-only
#include "compare/figures_text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static __printf(1, 2) struct short_text spell(const char *format, ...)
{
	struct short_text text;
	va_list args;

	va_start(args, format);
	vsnprintf(text.s, sizeof(text.s), format, args);
	va_end(args);
	return text;
}

struct short_text text_count(double count)
{
	static const char *const units[] = { "", "k", "M", "G", "T" };
	size_t unit = 0;

	if (isnan(count))
		return spell("-");
	for (; fabs(count) >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		count /= 1000;
	return spell("%.3g%s", count, units[unit]);
}

struct short_text text_time(double ns)
{
	if (isnan(ns))
		return spell("-");
	return ns ? text_ns(ns) : spell("0");
}

struct short_text text_rate(double ns)
{
	return spell("%s%s", text_time(ns).s, ns > 0 ? "/s" : "");
}

struct short_text text_share(double share)
{
	if (isnan(share))
		return spell("-");
	if (share > 0 && share < 0.005)
		return spell("<1%%");
	return spell("%.0f%%", 100 * share);
}

struct short_text text_duration(uint64_t ns)
{
	double seconds = (double)ns / 1e9;

	if (seconds >= 7200)
		return spell("%.1f h", seconds / 3600);
	if (seconds >= 600)
		return spell("%.1f min", seconds / 60);
	return text_ns((double)ns);
}

struct short_text text_figure(const struct change *change, int side,
			      enum basis basis)
{
	const struct figure *figure = &change->side[side];
	const char *per = basis == PER_SECOND && figure->value > 0 ? "/s" : "";

	if (change->measure == MEASURE_LEVEL)
		return text_count(figure->value);
	if (change->measure == MEASURE_EVENTS)
		return spell("%s%s", text_count(figure->value).s, per);
	if (change->measure == MEASURE_TIME)
		return spell("%s%s", text_time(figure->value).s, per);
	if (figure->bound == BOUND_AT_MOST && figure->value < 0x1p63)
		return text_bound((uint64_t)figure->value);
	return spell("%s%s", figure->bound == BOUND_AT_LEAST ? ">=" : "",
		     text_time(figure->value).s);
}

struct short_text text_ratio(double ratio)
{
	double percent = 100 * (ratio - 1);

	if (isnan(ratio))
		return spell("-");
	if (isinf(ratio))
		return spell("new");
	if (ratio >= 3)
		return spell(ratio < 99.95 ? "%.1fx" : "%.0fx", ratio);
	if (fabs(percent) < 0.05)
		return spell("0%%");
	/* Only nothing at all is -100%. */
	if (ratio > 0 && percent < -99)
		return spell("%.1f%%", fmax(percent, -99.9));
	return spell(fabs(percent) < 9.95 ? "%+.1f%%" : "%+.0f%%", percent);
}

struct short_text text_interval(struct interval interval)
{
	if (isnan(interval.lo))
		return spell("-");
	if (isinf(interval.lo))
		return spell("new");
	if (!interval.lo && isinf(interval.hi))
		return spell("unbounded");
	if (isinf(interval.hi))
		return spell("above %s", text_ratio(interval.lo).s);
	return spell("%s to %s", text_ratio(interval.lo).s,
		     text_ratio(interval.hi).s);
}

bool text_less_is_better(const struct change *change)
{
	const struct series *s = change->series;

	return s->kind == SERIES_LATENCY && !change_is_pace(change) &&
	       strcmp(s->name, "sleep") != 0 && strcmp(s->name, "smt") != 0;
}
