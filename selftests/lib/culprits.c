// SPDX-License-Identifier: GPL-2.0-only
/* A strict reader of interference.culprits. */
#include "selftest.h"

static const int classes[] = { RUNDELAY, HARDIRQ,  SOFTIRQ, MUTEX,
			       RWSEM,	 MEMSTALL, IOWAIT };

static const char *const kinds[] = {
	"cgroup", "self",   "kthread", "idle",	"hidden",
	"irq",	  "vector", "softirq", "limit", "device",
};

static const char *const words[] = {
	"via=net_rx ",	"via=ksoftirqd ", "via=kworker ", "via=writeback ",
	"via=journal ", "via=kswapd ",	  "via=shared ",  "inferred=1 ",
	"realtime=1 ",	"background=1 ",  "caller=1 ",
};

static void parse_totals(char *line, struct blame *blame)
{
	blame->total = take_key(&line, "total_ns=");
	blame->other = take_key(&line, "other_ns=");
	blame->unknown = take_key(&line, "unknown_ns=");
	blame->samples = take_key(&line, "samples=");
	blame->dropped = take_key(&line, "dropped=");
	blame->quantum = take_key(&line, "quantum_ns=");
	require(!line && blame->quantum,
		"culprits: bad end of a class's totals");
}

static bool is_kind(const char *word)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(word, kinds[i]))
			return true;
	return false;
}

static void parse_culprit(char *line, struct culprit *culprit)
{
	const char *kind = strsep(&line, " "), *at;
	int i;

	require(is_kind(kind), "culprits: unknown kind '%s'", kind);
	snprintf(culprit->kind, sizeof(culprit->kind), "%s", kind);
	culprit->entry = take_key(&line, "entry=");
	culprit->id = take_key(&line, "id=");
	culprit->ns = take_key(&line, "ns=");
	culprit->samples = take_key(&line, "samples=");
	for (at = line, i = 0; line && i < ARRAY_SIZE(words); i++)
		if (!strncmp(line, words[i], strlen(words[i])))
			line += strlen(words[i]);
	snprintf(culprit->words, sizeof(culprit->words), "%.*s",
		 (int)(line - at), at ?: "");
	require(line && !strncmp(line, "name=", 5), "culprits: no name");
	for (at = line; *at; at++)
		require((unsigned char)*at > ' ' && *at != 0x7f &&
				(*at != '\\' ||
				 strspn(at + 1, "01234567") >= 3),
			"culprits: a name has the raw byte %#x", *at);
	snprintf(culprit->name, sizeof(culprit->name), "%s", line + 5);
}

static void parse_line(char *line, struct blame *blames)
{
	const char *name = strsep(&line, " ");
	int cat = category_find(name);
	struct blame *blame;

	require(cat >= 0 && line, "culprits: unexpected row '%s'", name);
	blame = &blames[cat];
	if (strncmp(line, "kind=", 5) != 0) {
		require(!blame->quantum, "culprits: %s comes twice", name);
		parse_totals(line, blame);
		return;
	}
	require(blame->quantum, "culprits: %s has no totals", name);
	require(blame->count < CULPRITS_MAX, "culprits: too many for %s", name);
	parse_culprit(line + 5, &blame->culprits[blame->count++]);
}

static void require_sum(int cat, const struct blame *blame)
{
	s64 sum = blame->other + blame->unknown;
	int i;

	for (i = 0; i < blame->count; i++)
		sum += blame->culprits[i].ns;
	require(sum == blame->total,
		"%s: culprits, other and unknown make %lld, not total_ns=%lld",
		category_names[cat], sum, blame->total);
}

/* Fails the test unless every class adds up. */
void culprits_parse(char *text, struct blame blames[CATEGORIES])
{
	char *line = strsep(&text, "\n");
	bool armed;
	int i;

	memset(blames, 0, CATEGORIES * sizeof(*blames));
	require(text && !strcmp(line, "version 1"), "culprits: '%s'", line);
	line = strsep(&text, "\n");
	armed = !strcmp(line, "armed 1");
	require(armed || !strcmp(line, "armed 0"), "culprits: '%s'", line);
	while ((line = strsep(&text, "\n")) && text)
		parse_line(line, blames);
	require(line && !*line, "culprits: no newline at the end");
	for (i = 0; i < ARRAY_SIZE(classes); i++) {
		struct blame *blame = &blames[classes[i]];

		require(!armed || blame->quantum, "culprits: no %s",
			category_names[classes[i]]);
		blame->armed = armed;
		require_sum(classes[i], blame);
	}
}

static bool matches(const struct culprit *culprit, const char *kind,
		    const char *name)
{
	return !strcmp(culprit->kind, kind) &&
	       (!name || !strcmp(culprit->name, name));
}

/* The time of the entries that have @word. A NULL @name matches any. */
s64 blame_marked(const struct blame *blame, const char *kind, const char *name,
		 const char *word)
{
	s64 ns = 0;
	int i;

	for (i = 0; i < blame->count; i++)
		if (matches(&blame->culprits[i], kind, name) &&
		    strstr(blame->culprits[i].words, word))
			ns += blame->culprits[i].ns;
	return ns;
}

/* Those entries have from @low to @high percent of the class. */
void expect_blamed(const struct blame *blame, const char *kind,
		   const char *name, const char *word, int low, int high)
{
	char label[300];

	require(blame->total, "nothing was counted");
	snprintf(label, sizeof(label), "percent blamed on %s %s%s", kind, word,
		 name ?: "");
	expect_count(label,
		     blame_marked(blame, kind, name, word) * 100 / blame->total,
		     low, high, blame->total / 100);
}

/*
 * The first match, or an empty entry, with the time of all. It lasts a few
 * calls.
 */
const struct culprit *blame_find(const struct blame *blame, const char *kind,
				 const char *name)
{
	static struct culprit found[4];
	static unsigned int calls;
	struct culprit *sum = &found[calls++ % ARRAY_SIZE(found)];
	int i;

	*sum = (struct culprit){};
	for (i = blame->count; i--;)
		if (matches(&blame->culprits[i], kind, name))
			*sum = blame->culprits[i];
	sum->ns = blame_marked(blame, kind, name, "");
	return sum;
}

/* Returns a descriptor that keeps @cg armed. */
int culprits_hold(const struct cgroup *cg)
{
	int fd = cg_open(cg, "interference.culprits", O_RDWR);

	require(!write_fd(fd, "hold"), "arming %s: %m", cg->path);
	return fd;
}

/* The result lasts until the next call. */
const struct blame *culprits_read(int fd, int cat)
{
	static struct blame blames[CATEGORIES];
	static char text[TEXT_MAX];

	require(!read_fd(fd, text, sizeof(text)), "interference.culprits: %m");
	culprits_parse(text, blames);
	return &blames[cat];
}
