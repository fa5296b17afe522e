// SPDX-License-Identifier: GPL-2.0-only

#include "util/moment.h"
#include "util/parse.h"

static const char *parse_date(const char *text, struct tm *tm)
{
	const char *rest = strptime(text, "%Y-%m-%d", tm) ?:
				   strptime(text, "%Y/%m/%d", tm);

	if (!rest || tm->tm_year < 70 || tm->tm_year > LAST_YEAR - 1900)
		return NULL;
	return *rest && strchr("Tt ", *rest) ? rest + 1 : NULL;
}

int64_t take_fraction(const char **text)
{
	int64_t ns = 0, unit = SECOND_NS;

	for ((*text)++; isdigit((unsigned char)**text); (*text)++) {
		unit /= 10;
		ns += (**text - '0') * unit;
	}
	return ns;
}

static const char *parse_clock(const char *text, int64_t *ns)
{
	struct tm tm = {};
	const char *rest = strptime(text, "%H:%M:%S", &tm);
	bool seconds = rest;

	if (!rest)
		rest = strptime(text, "%H:%M", &tm);
	if (!rest)
		return NULL;
	*ns = (tm.tm_hour * 3600L + tm.tm_min * 60L + tm.tm_sec) * SECOND_NS;
	if (seconds && (*rest == '.' || *rest == ','))
		*ns += take_fraction(&rest);
	return rest;
}

int apply_zone(const char *text, int64_t *ns)
{
	struct tm tm = {};

	text += strspn(text, " ");
	if (!strncasecmp(text, "UTC", 3) || !strncasecmp(text, "GMT", 3))
		text += 3;
	if (!*text || !strcasecmp(text, "Z"))
		return 0;
	text = strptime(text, "%z", &tm);
	if (!text || *text)
		return -EINVAL;
	*ns -= tm.tm_gmtoff * SECOND_NS;
	return 0;
}

int moment_parse(const char *text, struct moment *moment)
{
	struct tm tm = {};
	const char *rest;
	uint64_t ns;
	int day;

	if (!strcasecmp(text, "now"))
		text = "-0";
	if (*text == '-' && !parse_time(text + 1, &ns)) {
		*moment = (struct moment){
			MOMENT_DATE, (int64_t)sub_or_zero(clock_wall_ns(), ns)
		};
		return 0;
	}
	if (!parse_time(text + (*text == '+'), &ns)) {
		*moment = (struct moment){ MOMENT_OFFSET, (int64_t)ns };
		return ns > INT64_MAX / 2 ? -EINVAL : 0;
	}
	rest = parse_date(text, &tm);
	moment->kind = rest ? MOMENT_DATE : MOMENT_CLOCK;
	rest = parse_clock(rest ?: text, &moment->ns);
	if (!rest || apply_zone(rest, &moment->ns))
		return -EINVAL;
	if (moment->kind == MOMENT_CLOCK)
		return 0;
	day = tm.tm_mday;
	moment->ns += timegm(&tm) * SECOND_NS;
	/* timegm() turns 30 February into March. */
	return tm.tm_mday == day ? 0 : -EINVAL;
}

int64_t moment_offset(const struct moment *moment, int64_t start_wall_ns)
{
	int64_t ns;

	if (moment->kind == MOMENT_DATE)
		return moment->ns - start_wall_ns;
	if (moment->kind != MOMENT_CLOCK)
		return moment->ns;
	ns = (moment->ns - start_wall_ns % DAY_NS + HOUR_NS) % DAY_NS;
	return (ns < 0 ? ns + DAY_NS : ns) - HOUR_NS;
}

bool range_holds(const struct time_range *range, int64_t offset_ns,
		 int64_t start_wall_ns)
{
	return (!range->from.kind ||
		offset_ns >= moment_offset(&range->from, start_wall_ns)) &&
	       (!range->to.kind ||
		offset_ns + range->to_excluded <=
			moment_offset(&range->to, start_wall_ns));
}
