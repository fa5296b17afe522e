// SPDX-License-Identifier: GPL-2.0-only
/* The incidents that the recorder noted, and the commands that explain them. */
#include "cgroup/path.h"
#include "history/store.h"

#define PLAIN_BYTES \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-@:+,"

int incidents_add(struct incidents *list, const struct incident *incident)
{
	struct incident copy = *incident;
	const char **texts[] = { &copy.cgroup, &copy.container, &copy.verdict,
				 &copy.culprit, &copy.headline };
	size_t size = 0;
	char *next;

	array_for_each(text, texts, ARRAY_SIZE(texts))
		size += strlen(**text) + 1;
	if (array_reserve(list->item, list->cap, list->len + 1))
		return -ENOMEM;
	next = malloc(size);
	if (!next)
		return -ENOMEM;
	array_for_each(text, texts, ARRAY_SIZE(texts)) {
		const char *from = **text;

		**text = next;
		next = stpcpy(next, from) + 1;
	}
	list->item[list->len++] = copy;
	return 0;
}

void incidents_free(struct incidents *list)
{
	array_for_each(incident, list->item, list->len)
		free((void *)incident->cgroup);
	free(list->item);
	*list = (struct incidents){};
}

/* By its own names, or by those of a cgroup above it. */
static bool is_selected(const struct incident *i, const struct selection *s)
{
	struct path name = path_of("%s", i->cgroup);

	array_for_each(pod, s->pods.item, s->pods.len)
		if (cgroup_path_below(i->container, *pod))
			return true;
	for (char *end = name.s + strlen(name.s); end && s->cgroups.len;
	     end = strrchr(name.s, '/')) {
		*end = '\0';
		array_for_each(spec, s->cgroups.item, s->cgroups.len)
			if (!strcmp(*spec, "/") ||
			    target_rank(*spec, name.s,
					*i->container ? i->container : NULL))
				return true;
	}
	return !selection_count(s);
}

static int list_incidents(struct history_survey *survey, struct store *store,
			  uint64_t recording, const struct selection *selection)
{
	int err = 0;

	for_each_record(
		row, store,
		"SELECT from_ns, to_ns, lost_ns, weight_ns, cgroup, container,"
		" verdict, culprit, headline, recording * EXISTS (SELECT 1 FROM"
		" recordings r WHERE r.id > i.recording AND r.from_ns < i.to_ns"
		" AND r.to_ns > i.from_ns) FROM incidents i WHERE from_ns BETWEEN"
		" ?1 - ?3 AND ?2 AND to_ns BETWEEN ?1 AND ?2 + ?3 AND"
		" ?4 IN (0, recording) ORDER BY weight_ns DESC, from_ns",
		survey->from_ns, survey->to_ns, 2 * INCIDENT_MAX_NS,
		(int64_t)recording) {
		struct incident i = {
			record_number(row, 0), record_number(row, 1),
			record_number(row, 2), record_number(row, 3),
			record_text(row, 4),   record_text(row, 5),
			record_text(row, 6),   record_text(row, 7),
			record_text(row, 8),   record_number(row, 9),
		};

		if (!err && is_selected(&i, selection))
			err = incidents_add(&survey->incidents, &i);
	}
	return err ? no_memory(&store->why) : store->err;
}

int history_survey(struct history_survey *survey,
		   const struct history_request *request,
		   const struct selection *selection, struct reason *why)
{
	struct history_plan plan = {};
	struct store store;
	int err = store_open(&store, request->dir, false) ?:
			  plan_make(&plan, &store, request, -1);

	survey->from_ns = plan.from_ns;
	survey->to_ns = plan.to_ns;
	err = err   ?:
		      list_incidents(survey, &store, request->recording,
				     selection);
	/* Each incident's command says which recording it needs. */
	plan.hidden = 0;
	if (!request->range.from.kind && strstr(plan.origin.s, "--max-size"))
		meta_set(&survey->meta, META_NOTE "size",
			 "what is older was %s", plan.origin.s);
	if (plan.stopped_ns && !request->range.from.kind &&
	    !request->range.to.kind)
		meta_set(&survey->meta, META_NOTE "stopped",
			 "not recorded since %s: " CAUSE_STOPPED,
			 text_second(plan.stopped_ns).s);
	if (!err && plan_describe(&plan, &survey->meta))
		err = no_memory(&store.why);
	survey->gap = plan.gap;
	survey->nr_gaps = plan.nr_gaps;
	plan.gap = NULL;
	plan_free(&plan);
	store_close(&store);
	return reason_if(why, err, "%s", store.why.text);
}

void history_survey_free(struct history_survey *survey)
{
	incidents_free(&survey->incidents);
	meta_free(&survey->meta);
	free(survey->gap);
}

struct short_text incident_from(const struct incident *incident)
{
	return text_second(incident->from_ns);
}

struct short_text incident_to(const struct incident *incident)
{
	return text_second(incident->to_ns + SECOND_NS - 1);
}

/* A tenant names its cgroups, and root pastes this into a shell. */
static struct phrase quote(const char *text)
{
	struct phrase quoted = phrase("'");

	if (*text && !text[strspn(text, PLAIN_BYTES)])
		return phrase("%s", text);
	while (*text && strlen(quoted.s) < sizeof(quoted.s) / 2) {
		int len = (int)text_printable_len(text);

		if (len && *text != '\'')
			phrase_add(&quoted, "%.*s", len, text);
		else
			phrase_add(&quoted, "'$'\\x%02x''",
				   (unsigned char)*text);
		text += len ?: 1;
	}
	phrase_add(&quoted, "'");
	return quoted;
}

struct phrase incident_command(const struct incident *incident, const char *dir)
{
	struct phrase command = phrase("ifstool explain");
	struct cgroup_owner owner;
	bool by_name;

	/* A pod's path would take three lines. */
	cgroup_path_owner(incident->cgroup, &owner);
	by_name = (owner.is_pod || owner.is_container) &&
		  strchr(incident->container, '/');
	if (strcmp(dir, HISTORY_DIR) != 0)
		phrase_add(&command, " --history %s", quote(dir).s);
	if (incident->recording)
		phrase_add(&command, " --recording %" PRId64,
			   incident->recording);
	/* Whole seconds would take in a sample more, and give other figures. */
	phrase_add(&command, " --from %.23sZ --to %.23sZ -G %s",
		   text_utc(incident->from_ns).s, text_utc(incident->to_ns).s,
		   quote(by_name ? incident->container : incident->cgroup).s);
	return command;
}
