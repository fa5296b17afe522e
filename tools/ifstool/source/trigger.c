// SPDX-License-Identifier: GPL-2.0-only

#include "source/source.h"
#include "util/parse.h"

#define TRIGGER_MAX_LEN 80
#define TRIGGER_MAX_NS (3600 * NSEC_PER_SEC)

static bool squeeze(char *buf, const char *text)
{
	size_t len = 0;

	for (; *text && len < TRIGGER_MAX_LEN; text++)
		if (!isspace((unsigned char)*text))
			buf[len++] = (char)tolower((unsigned char)*text);
	buf[len] = '\0';
	return !*text;
}

/* A bare number is seconds, as in every time, but few thresholds are that long. */
static void warn_if_bare(const char *time)
{
	double number;

	if (!parse_double(time, &number))
		msg_warn(
			"the threshold %s has no unit, so it is in seconds; write %ss, or %sms if you meant that",
			time, time, time);
}

const char *opt_threshold(const char *text, void *field)
{
	const char *expected = opt_time(text, field);

	if (!expected)
		warn_if_bare(text);
	return expected;
}

/* Each returns NULL, or what is wrong, which may be in @words. */
static const char *parse_limits(char *text, struct trigger_spec *spec,
				struct phrase *words)
{
	const char *name = category_name(spec->cat);
	char *window = text;
	const char *limit = strsep(&window, "/");

	if (parse_time(limit, &spec->min_ns) || spec->min_ns < NSEC_PER_USEC ||
	    spec->min_ns > TRIGGER_MAX_NS)
		return "the threshold must be a time from 1us to 1h, with a unit, as in 'rundelay>5ms'";
	warn_if_bare(limit);
	*words = phrase("%s has no events; give a window, as in '%s>50ms/1s'",
			name, name);
	if (!window)
		return category_is(spec->cat, CATEGORY_NO_EVENTS) ? words->s :
								    NULL;
	if (parse_time(window, &spec->window_ns) ||
	    spec->window_ns < TRIGGER_MIN_WINDOW_NS ||
	    spec->window_ns > TRIGGER_MAX_WINDOW_NS)
		return "the window must be a time from 100ms to 10s";
	return NULL;
}

static const char *parse(const char *text, struct trigger_spec *spec,
			 struct phrase *words)
{
	char buf[TRIGGER_MAX_LEN + 1], *limits = buf;

	if (!squeeze(buf, text))
		return "it is too long";
	strsep(&limits, ">");
	if (!limits)
		return "expected CATEGORY>TIME or CATEGORY>TIME/WINDOW, in quotes so that the shell leaves the > alone";
	spec->cat = category_find(buf);
	if (spec->cat >= 0 && spec->cat < CAT_KNOWN)
		return parse_limits(limits + (*limits == '='), spec, words);
	*words = phrase("no such category; use %s", category_name(0));
	for (int cat = 1; cat < CAT_KNOWN; cat++)
		phrase_join(words, ", ", category_name(cat));
	return words->s;
}

int trigger_parse(const char *text, struct trigger_spec *spec,
		  struct reason *why)
{
	struct phrase words;
	const char *problem;

	*spec = (struct trigger_spec){};
	problem = parse(text, spec, &words);
	return problem ? reason_set(why, -EINVAL, "trigger '%.*s': %s",
				    TRIGGER_MAX_LEN, text, problem) :
			 0;
}
