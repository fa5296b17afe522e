// SPDX-License-Identifier: GPL-2.0-only

#include "capture/foreign/foreign.h"
#include "util/moment.h"
#include "util/parse.h"

#define DIGITS "0123456789"
#define SERIAL_EPOCH 25569 /* 1970-01-01 as a spreadsheet's day number */

static bool matches(const char *text, const char *format, struct tm *tm)
{
	const char *rest;

	*tm = (struct tm){};
	rest = strptime(text, format, tm);
	/* %Y also takes the "26" of 26/12/25. */
	return rest && !*rest && tm->tm_year > -100;
}

/* Takes the date that @text spells, unless two spellings disagree. */
static int parse_date(const char *text, struct stamp *stamp)
{
	static const char *const formats[] = {
		"%Y-%m-%d",	"%Y/%m/%d",	 "%Y.%m.%d",  "%d.%m.%Y",
		"%d.%m.%y",	"%d/%m/%Y",	 "%m/%d/%Y",  "%d/%m/%y",
		"%m/%d/%y",	"%d-%m-%Y",	 "%m-%d-%Y",  "%d-%b-%Y",
		"%d-%b-%y",	"%d %b %Y",	 "%b %d, %Y", "%b %d %Y",
		"%a, %d %b %Y", "%a, %b %d, %Y", "%Y%m%d",
	};
	time_t day = 0;
	bool found = false;
	struct tm tm;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!matches(text, formats[i], &tm))
			continue;
		if (tm.tm_year > LAST_YEAR - 1900)
			return -EINVAL;
		stamp->unclear |= found && day != timegm(&tm);
		day = timegm(&tm);
		found = true;
		if (formats[i][1] == 'Y')
			break;
	}
	/* Spreadsheets put a bare time of day on a day around 1900. */
	stamp->dated = found && !stamp->unclear && day > 0;
	if (stamp->dated)
		stamp->ns += day * SECOND_NS;
	return found ? 0 : -EINVAL;
}

/* What may follow the digits of a time: AM or PM, then a zone. */
static int parse_suffix(const char *text, uint64_t hour, struct stamp *stamp)
{
	while (*text == ' ' || *text & 0x80)
		text++;
	if (!strncasecmp(text, "am", 2) || !strncasecmp(text, "pm", 2)) {
		if (hour > 12)
			return -EINVAL;
		stamp->ns +=
			12 * HOUR_NS * ((tolower(*text) == 'p') - (hour == 12));
		text += 2 + strspn(text + 2, " ");
	}
	return apply_zone(text, &stamp->ns);
}

static int parse_time_of_day(const char *text, struct stamp *stamp)
{
	uint64_t hour, minute, second = 0;

	if (parse_u64_prefix(&text, &hour) || *text++ != ':' ||
	    parse_u64_prefix(&text, &minute))
		return -EINVAL;
	stamp->coarse = *text != ':';
	if (!stamp->coarse) {
		text++;
		if (parse_u64_prefix(&text, &second))
			return -EINVAL;
	}
	if (hour > (stamp->coarse ? 59 : 24) || minute > 59 || second > 60)
		return -EINVAL;
	stamp->ns = (int64_t)(hour * 3600 + minute * 60 + second) * SECOND_NS;
	stamp->fraction = *text == '.' || *text == ',';
	if (stamp->fraction)
		stamp->ns += take_fraction(&text);
	return parse_suffix(text, hour, stamp);
}

/* Seconds since the epoch, or a spreadsheet's days since 1900. */
static int parse_serial(const char *text, struct stamp *stamp)
{
	int64_t fraction = 0, unit;
	size_t decimals = 0;
	uint64_t whole;

	if (parse_u64_prefix(&text, &whole))
		return -EINVAL;
	if (*text == '.' || *text == ',') {
		decimals = strspn(text + 1, DIGITS);
		fraction = take_fraction(&text);
	}
	stamp->dated = whole > SERIAL_EPOCH;
	if (*text || whole > 7000000000 || (whole > 1 && !stamp->dated))
		return -EINVAL;
	if (whole > 100000) {
		stamp->ns = (int64_t)whole * SECOND_NS + fraction;
		return 0;
	}
	/* Nine decimals of a day are good to 0.1 ms, and five to a second. */
	unit = decimals >= 8 ? SECOND_NS / 100 : SECOND_NS;
	stamp->ns = (fraction * 86400 + unit / 2) / unit * unit;
	stamp->coarse = decimals < 5;
	stamp->ns +=
		((int64_t)whole - (stamp->dated ? SERIAL_EPOCH : 0)) * DAY_NS;
	return 0;
}

int stamp_parse(const char *text, struct stamp *stamp)
{
	const char *time = strchr(text, ':');
	char date[48] = "";
	size_t len;

	*stamp = (struct stamp){};
	if (!time && !parse_serial(text, stamp))
		return 0;
	if (time) {
		while (time > text && isdigit((unsigned char)time[-1]))
			time--;
		if (parse_time_of_day(time, stamp))
			return -EINVAL;
	} else {
		*stamp = (struct stamp){ .coarse = true };
	}
	len = time ? (size_t)(time - text) : strlen(text);
	while (len && strchr("Tt ,", text[len - 1]))
		len--;
	if (len >= sizeof(date))
		return -EINVAL;
	memcpy(date, text, len);
	return len || !time ? parse_date(date, stamp) : 0;
}

/*
 * openEuler's tool reads the seconds and their fraction apart, and the seconds
 * lag by a few ms: after 19.99 it can print 19.00 for 20.00.
 */
static bool second_lags(const struct stamp *stamp, int64_t step_ns)
{
	return stamp->fraction && step_ns < 0 && step_ns > -SECOND_NS &&
	       stamp->ns % SECOND_NS <= 2 * SECOND_NS / 100;
}

bool stamp_clock_advance(struct stamp_clock *clock, const struct stamp *stamp)
{
	int64_t step_ns = stamp->ns + clock->days_ns - clock->wall_ns;
	bool set_back;

	if (!clock->started) {
		*clock = (struct stamp_clock){ true, 0, stamp->ns, stamp->ns };
		return false;
	}
	if (!stamp->dated && step_ns < -DAY_NS / 2 &&
	    clock->days_ns < 10000 * DAY_NS)
		clock->days_ns += DAY_NS;
	else if (!stamp->dated && step_ns > DAY_NS - 2 * HOUR_NS &&
		 clock->days_ns)
		clock->days_ns -= DAY_NS;
	clock->wall_ns = stamp->ns + clock->days_ns +
			 (second_lags(stamp, step_ns) ? SECOND_NS : 0);
	/* After a small step back, time stands until the stamps catch up. */
	set_back = clock->wall_ns < clock->latest_ns - 2 * SECOND_NS;
	if (clock->wall_ns > clock->latest_ns)
		clock->mono_ns += clock->wall_ns - clock->latest_ns;
	if (clock->wall_ns > clock->latest_ns || set_back)
		clock->latest_ns = clock->wall_ns;
	return set_back;
}
