// SPDX-License-Identifier: GPL-2.0-only

#include "source/kernel/kernel.h"
#include "util/parse.h"

#define NO_PLACE UINT64_MAX
/* A later kernel's. Such a culprit keeps its place in the table. */
#define UNKNOWN_KIND ((enum culprit_kind)(CULPRIT_DEVICE + 64))

/* Only whole lines: a text that lacks its last newline was cut. */
static bool is_whole(const char *text)
{
	return *text && text[strlen(text) - 1] == '\n';
}

/* Returns the text up to @end, and moves past it. Faster than strsep(). */
static char *take(char **text, char end)
{
	char *start = *text, *stop = strchrnul(start, end);

	*text = stop + !!*stop;
	*stop = '\0';
	return start;
}

static int check_version(char **text)
{
	const char *version;

	if (!is_whole(*text))
		return -EBADMSG;
	version = text_after(take(text, '\n'), "version ");
	if (!version)
		return -EBADMSG;
	return strcmp(version, "1") ? -EPROTO : 0;
}

/* "1024-1280=33801" or "68719476736-inf=1" */
static int parse_raw_bucket(const char *word, struct hist *hist)
{
	uint64_t low_ns, high_ns = HIST_OPEN, count;
	struct bucket *b;

	if (parse_u64_prefix(&word, &low_ns) || *word++ != '-')
		return -EBADMSG;
	if (!strncmp(word, "inf", 3))
		word += 3;
	else if (parse_u64_prefix(&word, &high_ns))
		return -EBADMSG;
	if (*word != '=' || parse_u64(word + 1, &count) || high_ns < low_ns)
		return -EBADMSG;
	if (!count)
		return 0;
	b = hist_slot(hist, low_ns, high_ns);
	if (b)
		b->count = count;
	return b ? 0 : -ENOMEM;
}

static int parse_raw_word(char *word, struct cat_stat *stat)
{
	const char *key;
	uint64_t *field;

	if (isdigit((unsigned char)*word))
		return parse_raw_bucket(word, &stat->hist);
	key = take(&word, '=');
	if (!strcmp(key, "total_ns")) {
		field = &stat->total_ns;
		stat->present = true;
	} else if (!strcmp(key, "self_ns")) {
		field = &stat->self_ns;
		stat->has_self = true;
	} else if (!strcmp(key, "events")) {
		field = &stat->events;
		stat->has_events = true;
	} else {
		return 0;
	}
	return parse_u64(word, field) ? -EBADMSG : 0;
}

int kernel_parse_raw(char *text, struct snapshot *out)
{
	int err = check_version(&text);
	bool partial = !err && text_after(text, "partial 1\n"), any = partial;

	for (int cat = 0; !partial && cat < nr_categories; cat++)
		out->cat[cat] = (struct cat_stat){
			.hist = { out->cat[cat].hist.bucket,
				  .cap = out->cat[cat].hist.cap },
			.blamed = out->cat[cat].blamed,
			.blame = out->cat[cat].blame,
		};
	while (!err && *text) {
		char *line = take(&text, '\n');
		const char *name = take(&line, ' ');
		int cat = strstr(line, "total_ns=") ? category_add(name) : -1;

		while (!err && cat >= 0 && *line)
			err = parse_raw_word(take(&line, ' '), &out->cat[cat]);
		if (partial && cat >= 0 && out->cat[cat].hist.len) {
			out->cat[cat].has_events = true;
			out->cat[cat].events = hist_events(&out->cat[cat].hist);
		}
		any |= cat >= 0 && out->cat[cat].present;
	}
	return err ?: (any ? 0 : -EBADMSG);
}

struct key {
	const char *name;
	uint64_t *field;
};

/* @culprit, which may be NULL, takes the words that are its own. */
static int parse_keys(char *line, const struct key *keys,
		      struct culprit *culprit)
{
	while (*line) {
		char *value = take(&line, ' ');
		const char *name;

		if (culprit)
			culprit_take_word(culprit, value);
		name = take(&value, '=');

		for (const struct key *key = keys; key->name; key++)
			if (*name == *key->name && !strcmp(name, key->name) &&
			    parse_u64(value, key->field))
				return -EBADMSG;
	}
	return 0;
}

static int parse_blame(char *line, struct blame *blame)
{
	const struct key keys[] = {
		{ "total_ns", &blame->total_ns },
		{ "other_ns", &blame->other_ns },
		{ "unknown_ns", (uint64_t *)&blame->unknown_ns },
		{ "samples", &blame->samples },
		{ "dropped", &blame->dropped },
		{ "quantum_ns", &blame->quantum_ns },
		{},
	};

	return parse_keys(line, keys, NULL);
}

/* Puts @culprit in the @place of its category's table, or else after the last. */
static int place_culprit(struct culprits *table, const struct culprit *culprit,
			 uint64_t place)
{
	int err = culprits_append(table, culprit);

	for (size_t i = 0; !err && place != NO_PLACE && i + 1 < table->len;
	     i++) {
		if (table->item[i].cat != culprit->cat || place--)
			continue;
		free(table->item[i].name);
		table->item[i] = table->item[--table->len];
		break;
	}
	return err;
}

/* "cgroup entry=7 id=4211 ns=1700000000 samples=1690 name=/batch/etl" */
static int parse_culprit(char *line, int cat, struct snapshot *out)
{
	struct culprit culprit = { .cat = cat };
	uint64_t place = NO_PLACE;
	const struct key keys[] = {
		{ "entry", &culprit.entry }, { "id", &culprit.id },
		{ "ns", &culprit.ns },	     { "samples", &culprit.samples },
		{ "place", &place },	     {},
	};
	char *name = strstr(line, " name=");
	int kind;

	if (name) {
		*name = '\0';
		culprit.name = text_unescape(name + strlen(" name="));
	}
	kind = culprit_kind_find(take(&line, ' '));
	if (parse_keys(line, keys, &culprit))
		return -EBADMSG;
	culprit.kind = kind < 0 ? UNKNOWN_KIND : (enum culprit_kind)kind;
	return place_culprit(&out->culprits, &culprit, place);
}

void kernel_fold_unknown_kinds(struct snapshot *out)
{
	struct culprits *table = &out->culprits;
	size_t kept = 0;

	for_each_culprit(c, table) {
		if (c->kind != UNKNOWN_KIND) {
			table->item[kept++] = *c;
			continue;
		}
		if (out->cat[c->cat].blamed)
			out->cat[c->cat].blame->other_ns += c->ns;
		free(c->name);
	}
	table->len = kept;
}

int kernel_parse_culprits(char *text, struct snapshot *out)
{
	int err = check_version(&text);

	while (!err && *text) {
		char *line = take(&text, '\n');
		int cat = category_find(take(&line, ' '));

		if (cat < 0)
			continue;
		if (text_after(line, "total_ns="))
			err = blame_make(&out->cat[cat]) ?
				      parse_blame(line, out->cat[cat].blame) :
				      -ENOMEM;
		else if (text_after(line, "kind="))
			err = parse_culprit(line + strlen("kind="), cat, out);
	}
	return err;
}

/* "[768 ns, 1.53 us)       : -1754814422": the count went through an int. */
static int parse_stat_bucket(const char *line, struct cat_stat *stat)
{
	const char *close = strchr(line, ')'), *colon = strrchr(line, ':');
	uint64_t low_ns, high_ns, count;
	char label[64] = "";
	int64_t printed;

	if (!close || !colon || close - line >= (int)sizeof(label) - 1)
		return -EBADMSG;
	memcpy(label, line, close - line + 1);
	if (hist_parse_label(label, &low_ns, &high_ns) ||
	    parse_i64(colon + 1 + strspn(colon + 1, " "), &printed))
		return -EBADMSG;
	count = printed < 0 ? (uint32_t)printed : (uint64_t)printed;
	stat->events += count;
	return hist_add(&stat->hist, low_ns, high_ns, count);
}

/* "NAME  TOTAL", or "NAME distribution", which sets *@section. */
static int parse_stat_row(const char *line, struct snapshot *out, int *section)
{
	size_t len = strcspn(line, " :");
	const char *rest = line + len + strspn(line + len, " ");
	char name[64] = "";
	uint64_t total_ns;
	int cat;

	if (!len || len >= sizeof(name))
		return -EBADMSG;
	memcpy(name, line, len);
	if (!strcmp(rest, "distribution")) {
		cat = category_find(name);
		*section = cat >= 0 && out->cat[cat].present ? cat : -1;
		return *section < 0 ? -EBADMSG : 0;
	}
	cat = parse_u64(rest, &total_ns) ? -1 : category_add(name);
	if (cat < 0)
		return -EBADMSG;
	out->cat[cat].present = true;
	out->cat[cat].has_events = !category_is(cat, CATEGORY_NO_EVENTS);
	out->cat[cat].total_ns = total_ns;
	return 0;
}

int kernel_parse_stat(char *text, struct snapshot *out, const char **odd_line)
{
	int section = -1;

	*odd_line = NULL;
	if (!is_whole(text) || !text_after(take(&text, '\n'), "Interference "))
		return -EBADMSG;
	out->wrap32 = true;
	while (*text) {
		const char *line = take(&text, '\n');
		int err = 0;

		if (*line == '[' && section >= 0)
			err = parse_stat_bucket(line, &out->cat[section]);
		else if (*line)
			err = parse_stat_row(line, out, &section);
		if (err == -ENOMEM)
			return err;
		if (err && !*odd_line)
			*odd_line = line;
	}
	for_each_category(cat)
		if (out->cat[cat].present)
			return 0;
	return -EBADMSG;
}
