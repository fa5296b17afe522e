// SPDX-License-Identifier: GPL-2.0-only
#include <locale.h>
#include <wchar.h>

#include "util/text.h"

size_t text_printable_len(const char *s)
{
	static locale_t utf8;
	mbstate_t state = {};
	locale_t saved;
	wchar_t wc;
	size_t len;

	if (!(*s & 0x80))
		return *s >= ' ' && *s != 0x7f;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	saved = uselocale(utf8);
	len = mbrtowc(&wc, s, strnlen(s, 4), &state);
	uselocale(saved);
	if (len > 4 || wc < 0xa0 || wc > 0x10ffff)
		return 0;
	/* XML forbids the first two; the others reorder the text around them. */
	if (wc == 0xfffe || wc == 0xffff || (wc >= 0x2028 && wc <= 0x202e) ||
	    (wc >= 0x2066 && wc <= 0x2069))
		return 0;
	return len;
}

char *text_safe(char *buf, size_t size, const char *text)
{
	size_t used = 0;

	while (*text) {
		size_t len = text_printable_len(text);

		if (used + (len ?: 4) >= size)
			break;
		if (len)
			memcpy(buf + used, text, len);
		else
			snprintf(buf + used, 5, "\\x%02x", *text & 0xff);
		used += len ?: 4;
		text += len ?: 1;
	}
	buf[used] = '\0';
	return buf;
}

char *text_safe_dup(const char *text)
{
	size_t size = 4 * strlen(text) + 1;
	char *buf = malloc(size);

	return buf ? text_safe(buf, size, text) : NULL;
}

char *text_unescape(char *text)
{
	const char *in = text;
	char *out = text;

	while (*in) {
		if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3 &&
		    in[1] <= '3' && strncmp(in + 1, "000", 3) != 0) {
			*out++ = (char)((in[1] & 7) << 6 | (in[2] & 7) << 3 |
					(in[3] & 7));
			in += 4;
		} else {
			*out++ = *in++;
		}
	}
	*out = '\0';
	return text;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? NULL : text + len;
}

struct short_text short_text(const char *fmt, ...)
{
	struct short_text text;

	format_args(text.s, sizeof(text.s), fmt);
	return text;
}

struct phrase phrase(const char *fmt, ...)
{
	struct phrase text;

	format_args(text.s, sizeof(text.s), fmt);
	return text;
}

void phrase_add(struct phrase *to, const char *fmt, ...)
{
	size_t len = strlen(to->s);

	format_args(to->s + len, sizeof(to->s) - len, fmt);
}

void phrase_join(struct phrase *to, const char *separator, const char *item)
{
	phrase_add(to, "%s%s", *to->s ? separator : "", item);
}

void text_line(FILE *out, const char *fmt, ...)
{
	char text[2 * PATH_MAX], safe[4 * sizeof(text)];

	format_args(text, sizeof(text), fmt);
	fprintf(out, "%s\n", text_safe(safe, sizeof(safe), text));
}

size_t text_wrap(const char *text, size_t width)
{
	size_t len = strcspn(text, "\n");
	const char *space = len > width ? memrchr(text, ' ', width + 1) : NULL;

	if (len <= width)
		return len;
	return space > text ? (size_t)(space - text) : strcspn(text, "\n ");
}

static struct short_text scaled(const char *prefix, double ns, bool up)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;
	double scale = 1;
	int decimals;

	while (fabs(ns) / scale >= 999.5 && unit < ARRAY_SIZE(units) - 1) {
		scale *= 1000;
		unit++;
	}
	decimals = (fabs(ns) / scale < 99.95) + (fabs(ns) / scale < 9.995);
	if (!unit)
		decimals = 0;
	if (up) {
		double step = scale / pow(10, decimals);

		ns = ceil(ns / step) * step;
	}
	return short_text("%s%.*f %s", prefix, decimals, ns / scale,
			  units[unit]);
}

struct short_text text_ns(double ns)
{
	return scaled("", ns, false);
}

struct short_text text_bound(uint64_t ns)
{
	if (ns == UINT64_MAX)
		return (struct short_text){ ">68.7 s" };
	return scaled("<=", (double)ns, true);
}

struct short_text text_utc(int64_t wall_ns)
{
	uint64_t ns = wall_ns < 0 ? 0 : wall_ns;
	time_t seconds = (time_t)(ns / NSEC_PER_SEC);
	char stamp[32];
	struct tm tm;

	strftime(stamp, sizeof(stamp), "%FT%T", gmtime_r(&seconds, &tm));
	return short_text("%s.%06" PRIu64 "Z", stamp,
			  ns % NSEC_PER_SEC / NSEC_PER_USEC);
}

struct short_text text_duration(uint64_t ns)
{
	double seconds = (double)ns / 1e9;

	if (seconds >= 7200)
		return short_text("%.1f h", seconds / 3600);
	if (seconds >= 600)
		return short_text("%.1f min", seconds / 60);
	return text_ns((double)ns);
}

struct short_text text_second(int64_t wall_ns)
{
	return short_text("%.19sZ", text_utc(wall_ns).s);
}
