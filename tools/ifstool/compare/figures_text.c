// SPDX-License-Identifier: GPL-2.0-only
#include "compare/words.h"
#include "model/category.h"

struct short_text text_count(double count)
{
	static const char *const units[] = { "", "k", "M", "G", "T" };
	size_t unit = 0;

	if (isnan(count))
		return short_text("-");
	for (; fabs(count) >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		count /= 1000;
	return short_text("%.3g%s", count, units[unit]);
}

struct short_text text_time(double ns)
{
	if (isnan(ns))
		return short_text("-");
	return ns ? text_ns(ns) : short_text("0");
}

struct short_text text_rate(double ns)
{
	return short_text("%s%s", text_time(ns).s, ns > 0 ? "/s" : "");
}

struct short_text text_share(double share)
{
	if (isnan(share))
		return short_text("-");
	if (share > 0 && share < 0.005)
		return short_text("<1%%");
	return short_text("%.0f%%", 100 * share);
}

struct short_text text_figure(const struct change *change, int side,
			      enum basis basis)
{
	const struct figure *figure = &change->side[side];
	const char *per = basis == PER_SECOND && figure->value > 0 ? "/s" : "";

	if (change->measure == MEASURE_LEVEL)
		return text_count(figure->value);
	if (change->measure == MEASURE_EVENTS)
		return short_text("%s%s", text_count(figure->value).s, per);
	if (change->measure == MEASURE_TIME)
		return short_text("%s%s", text_time(figure->value).s, per);
	if (figure->bound == BOUND_AT_MOST && figure->value < 0x1p63)
		return text_bound((uint64_t)figure->value);
	return short_text("%s%s", figure->bound == BOUND_AT_LEAST ? ">=" : "",
			  text_time(figure->value).s);
}

struct short_text text_ratio(double ratio)
{
	double percent = 100 * (ratio - 1);

	if (isnan(ratio))
		return short_text("-");
	if (isinf(ratio))
		return short_text("new");
	if (ratio >= 3)
		return short_text(ratio < 99.95 ? "%.1fx" : "%.0fx", ratio);
	if (fabs(percent) < 0.05)
		return short_text("0%%");
	/* Only nothing at all is -100%. */
	if (ratio > 0 && percent < -99)
		return short_text("%.1f%%", fmax(percent, -99.9));
	return short_text(fabs(percent) < 9.95 ? "%+.1f%%" : "%+.0f%%",
			  percent);
}

struct short_text text_interval(struct interval interval)
{
	if (isnan(interval.lo))
		return short_text("-");
	if (isinf(interval.lo))
		return short_text("new");
	if (!interval.lo && isinf(interval.hi))
		return short_text("unbounded");
	if (isinf(interval.hi))
		return short_text("above %s", text_ratio(interval.lo).s);
	return short_text("%s to %s", text_ratio(interval.lo).s,
			  text_ratio(interval.hi).s);
}

bool text_less_is_better(const struct change *change)
{
	int cat = category_find(change->series->name);

	return change->series->kind == SERIES_LATENCY &&
	       !change_is_pace(change) &&
	       (cat < 0 || !category_is(cat, CATEGORY_NO_LOSS));
}
