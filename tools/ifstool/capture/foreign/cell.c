// SPDX-License-Identifier: GPL-2.0-only

#include "capture/foreign/foreign.h"
#include "util/parse.h"

#define DIGITS "0123456789"
#define NUMBER_MAX 64
#define NBSP "\xc2\xa0"
#define NARROW_NBSP "\xe2\x80\xaf"

/* Bytes at @at that may stand as they are; 0 if the first needs an escape. */
static size_t literal_len(const char *text, const char *at)
{
	if (at == text && strchr("=+-@' ", *at))
		return 0;
	if ((*at == ' ' && !at[1]) || text_after(at, NBSP) ||
	    text_after(at, NARROW_NBSP))
		return 0;
	if (*at == '\\' && strspn(at + 1, "01234567") >= 3)
		return 0;
	return text_printable_len(at);
}

static char *put_escaped(char *out, const char *text)
{
	bool quoted = strpbrk(text, ",;\"");

	if (quoted)
		*out++ = '"';
	for (const char *at = text; *at && at < text + CELL_MAX;) {
		size_t len = literal_len(text, at);

		if (*at == '"')
			*out++ = '"';
		if (len)
			out = mempcpy(out, at, len);
		else
			out += sprintf(out, "\\%03o", *at & 0xff);
		at += len ?: 1;
	}
	if (quoted)
		*out++ = '"';
	return out;
}

char *cell_put(char *out, const char *text)
{
	/* Bytes that need no care between a cell's first and last. */
	static const bool plain[256] = {
		[' '] = true, ['-' ... ':'] = true,
		['='] = true, ['A' ... 'Z'] = true,
		['_'] = true, ['a' ... 'z'] = true,
	};
	size_t len = 0;

	for (; len < CELL_MAX && plain[(unsigned char)text[len]]; len++)
		out[len] = text[len];
	if (text[len] || (len && (text[len - 1] == ' ' || *text == ' ' ||
				  *text == '-' || *text == '=')))
		return put_escaped(out, text);
	return out + len;
}

static size_t space_len(const char *at)
{
	if (!(*at & 0x80))
		return *at == ' ' || *at == '\t';
	if (text_after(at, NBSP))
		return strlen(NBSP);
	return text_after(at, NARROW_NBSP) ? strlen(NARROW_NBSP) : 0;
}

char *cell_trim(char *text)
{
	char *end;

	while (space_len(text))
		text += space_len(text);
	end = text;
	for (char *at = text; *at;) {
		size_t space = space_len(at);

		at += space ?: 1;
		if (!space)
			end = at;
	}
	*end = '\0';
	return text;
}

/* Copies @text with each kind of space as ' ', and a typographic minus as '-'. */
static int simplify(char *out, const char *text)
{
	if (strlen(text) >= NUMBER_MAX)
		return -EINVAL;
	if (text_after(text, "\xe2\x88\x92")) {
		*out++ = '-';
		text += 3;
	}
	for (; *text; text += space_len(text) ?: 1)
		*out++ = (char)(space_len(text) ? ' ' : *text);
	*out = '\0';
	return 0;
}

/* "6.20252649142E+11" is exact, but "6.20253E+11" is -ENODATA. */
static int expand_exponent(char *text, char *e)
{
	size_t whole = strspn(text, DIGITS), decimals = 0;
	uint64_t exponent;

	if (!whole || parse_u64(e + 1 + (e[1] == '+'), &exponent))
		return -EINVAL;
	*e = '\0';
	if (text[whole] == '.' || text[whole] == ',') {
		decimals = strlen(text + whole + 1);
		memmove(text + whole, text + whole + 1, decimals + 1);
	}
	if (decimals < exponent)
		return -ENODATA;
	if (strspn(text + whole + exponent, "0") != decimals - exponent)
		return -EINVAL;
	text[whole + exponent] = '\0';
	return 0;
}

/* Leaves only the digits. "1.000" is -ENOTUNIQ until the mark is known. */
static int drop_marks(char *text, char *grouping)
{
	size_t lead = strspn(text, DIGITS);
	char *in = text + lead, *out = in, mark = *in;
	bool groups = lead && lead <= 3 && *text != '0' && mark &&
		      strchr(",.' ", mark) && (!*grouping || *grouping == mark);

	if (groups && !*grouping && strchr(",.", mark) &&
	    !strcmp(in + 1, "000"))
		return -ENOTUNIQ;
	for (; groups && *in == mark && strspn(in + 1, DIGITS) == 3; in += 4) {
		memmove(out, in + 1, 3);
		out += 3;
		*grouping = mark;
	}
	if ((*in == '.' || *in == ',') && *in != *grouping)
		in += 1 + strspn(in + 1, "0");
	if (*in)
		return -EINVAL;
	*out = '\0';
	return 0;
}

int cell_count(const char *text, char *grouping, uint64_t *count,
	       bool *negative, struct reason *why)
{
	char copy[NUMBER_MAX] = "", *digits = copy, *e;
	int err = simplify(copy, text + (*text == '\''));

	*negative = *digits == '-';
	digits += *negative || *digits == '+';
	e = strpbrk(digits, "eE");
	err = err   ?:
		      (e ? expand_exponent(digits, e) :
			   drop_marks(digits, grouping));
	err = err ?: parse_u64(digits, count);
	if (err == -ENODATA)
		return reason_set(
			why, -EINVAL,
			"the value %s has lost digits to a spreadsheet; use the original capture, or import the column as text",
			text);
	if (err == -ENOTUNIQ)
		return reason_set(
			why, -EINVAL,
			"the value %s may have a thousands mark or a decimal one; save the column as plain digits",
			text);
	if (err)
		return reason_set(
			why, -EINVAL,
			"the value '%.40s' is not a whole number below 2^64",
			text);
	return 0;
}

int cell_real(const char *text, double *value, struct reason *why)
{
	char copy[NUMBER_MAX] = "", *comma;

	if (!simplify(copy, text)) {
		comma = strchr(copy, ',');
		if (comma)
			*comma = '.';
		if (!parse_double(copy, value))
			return 0;
	}
	return reason_set(why, -EINVAL, "the value '%.40s' is not a number",
			  text);
}
