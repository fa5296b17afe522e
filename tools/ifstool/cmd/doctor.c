// SPDX-License-Identifier: GPL-2.0-only
/* ifstool doctor: try each source, and say what works here and why not. */

#include "cmd/command.h"
#include "feed/feed.h"
#include "intp/perf.h"
#include "output/table.h"
#include "util/file.h"

struct doctor_config {
	struct query query;
	bool json;
};

/* What a source may be able to do: each category, then these. */
enum {
	CAN_CULPRITS = CAT_KNOWN,
	CAN_TRIGGERS,
	ABILITIES
};

struct tried {
	const char *name;
	bool works;
	struct reason why; /* not; or, if it works, a caveat or "" */
	struct reason lacks[ABILITIES]; /* "" if it has that one */
};

struct diagnosis {
	const struct target *target;
	struct tried *source;
	size_t nr, cap;
	const char *best; /* the first source that works */
	const char *no_perf; /* why perf events are refused; NULL if they open */
};

static const char *ability_name(int ability)
{
	if (ability < CAT_KNOWN)
		return category_name(ability);
	return ability == CAN_CULPRITS ? "culprits" : "triggers";
}

static void note_abilities(struct tried *t, struct source *src,
			   const struct snapshot *reading)
{
	static const struct trigger_spec spec = { CAT_RUNDELAY, NSEC_PER_SEC };
	struct reason *triggers = &t->lacks[CAN_TRIGGERS];
	struct pollfd poll;

	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (!reading->cat[cat].present)
			reason_set(
				&t->lacks[cat], 0, "%s",
				src->absent[cat] ?:
					cat == CAT_THROTTLE ?
					"this cgroup has no CPU controller; enable cpu in its parent's cgroup.subtree_control" :
					"this cgroup does not show it; try another source, as root");
	reason_set(&t->lacks[CAN_CULPRITS], 0, "%s", src->no_culprits ?: "");
	reason_set(
		triggers, 0,
		"this source has none, so watch compares its samples instead");
	if (src->ops->trigger &&
	    !src->ops->trigger(src, src->attached, &spec, &poll, triggers))
		*triggers->text = '\0';
	reason_set(&t->why, 0, "%s", src->ops->note ?: "");
}

static int try_source(struct diagnosis *d, const char *name)
{
	struct snapshot reading = {};
	struct source src = {};
	struct tried *t;

	if (array_reserve(d->source, d->cap, d->nr + 1))
		return -ENOMEM;
	t = &d->source[d->nr++];
	t->name = name;
	t->works = !source_open(&src, name, SOURCE_CULPRITS | SOURCE_TRIGGERS,
				d->target, &t->why) &&
		   !source_attach(&src, d->target, &t->why) &&
		   !source_read(&src, &reading, &t->why);
	if (t->works) {
		note_abilities(t, &src, &reading);
		d->best = d->best ?: name;
	}
	source_close(&src);
	snapshot_free(&reading);
	return 0;
}

static int try_sources(struct diagnosis *d, const char *only,
		       struct reason *why)
{
	bool all = !only || !strcasecmp(only, "auto");
	int err = !all && strchr(only, ',') ? try_source(d, only) : 0;

	for (const struct source_ops *ops = source_list(); ops && !err;
	     ops = ops->next)
		if (all || !strcasecmp(only, ops->name))
			err = try_source(d, ops->name);
	return err || d->nr ?
		       err :
		       reason_set(why, -EINVAL,
				  "unknown source '%s'; see --help", only);
}

static json_object *outcome_json(bool works, const char *note)
{
	const struct column row[] = {
		{ NULL, "works", value_bool(works) },
		{ NULL, "note", value_name(note) },
	};

	return columns_set(json_object_new_object(), row, ARRAY_SIZE(row));
}

static json_object *sources_json(const struct diagnosis *d)
{
	json_object *all = json_object_new_object();

	array_for_each(t, d->source, d->nr) {
		json_object *source = json_set(
			all, t->name, outcome_json(t->works, t->why.text));
		json_object *measured = json_child(source, "categories");

		for (int ability = 0; ability < ABILITIES; ability++) {
			const char *why = t->works ? t->lacks[ability].text :
						     t->why.text;

			json_set(ability < CAT_KNOWN ? measured : source,
				 ability_name(ability),
				 outcome_json(!*why, why));
		}
	}
	return all;
}

static json_object *directories_json(const struct target *target)
{
	json_object *all = json_object_new_object();

	for (enum hier h = 0; h < HIER_NR; h++)
		if (target->dir[h])
			json_set_text(all, hier_name(h), target->dir[h]);
	return all;
}

/* Each reason is a footnote, numbered in order of first use. */
static int print_abilities(const struct diagnosis *d)
{
	struct column *row = calloc(1 + d->nr, sizeof(*row));
	struct table table = { stdout, .apart = true };
	struct meta notes = {};

	for (int ability = 0; row && ability < ABILITIES; ability++) {
		size_t nr = 0;

		row[nr++] =
			(struct column){ "MEASURE", NULL,
					 value_text(ability_name(ability)) };
		array_for_each(t, d->source, d->nr) {
			const char *why = t->lacks[ability].text;

			if (t->works)
				row[nr++] =
					(struct column){ t->name, NULL,
							 value_text("yes") };
			if (*why && !meta_text(&notes, why, ""))
				row[nr - 1].shown = short_text(
					"no [%td]", meta_find(&notes, why) -
							    notes.item + 1);
		}
		table_add(&table, row, nr);
	}
	table.err = row ? notes.err ?: table.err : -ENOMEM;
	table_end(&table);
	fputs(notes.len ? "\n" : "", stdout);
	for (size_t i = 0; i < notes.len; i++)
		text_line(stdout, "[%zu] %s", i + 1, notes.item[i].key);
	meta_free(&notes);
	free(row);
	return table.err;
}

static int print_diagnosis(const struct diagnosis *d, bool json)
{
	const struct target *target = d->target;
	const struct identity id = host_identify(target->host, target->name);
	const struct phrase kernel =
		file_line(sysroot_path("/proc/sys/kernel/osrelease").s);
	const struct column facts[] = {
		{ "Linux", "kernel",
		  value_if(*kernel.s, value_text(kernel.s)) },
		{ "Layout", "layout", value_text(host_layout(target->host)) },
		{ "Perf", NULL,
		  value_text(d->no_perf ?: "events are allowed") },
		{ "Cgroup", "cgroup", value_text(target->name) },
		{ "Directory", NULL, value_text(target->dir[target->hier]) },
		{ NULL, "directories",
		  value_json(json ? directories_json(target) : NULL) },
		{ NULL, "id", value_name(id.container_id) },
		{ "Runtime", "runtime", value_name(id.runtime) },
		{ "Container", "container", value_name(id.container) },
		{ "Pod", "pod", value_name(id.pod) },
		{ "Namespace", "namespace", value_name(id.namespace) },
		{ NULL, "perf_events",
		  value_json(json ? outcome_json(!d->no_perf, d->no_perf) :
				    NULL) },
		{ NULL, "source", value_text(d->best) },
		{ NULL, "sources", value_json(json ? sources_json(d) : NULL) },
	};

	if (json)
		return json_print(columns_set(json_object_new_object(), facts,
					      ARRAY_SIZE(facts)),
				  stdout);
	array_for_each(fact, facts, ARRAY_SIZE(facts))
		if (fact->title && fact->value.known)
			text_line(stdout, "%-11s%s", fact->title,
				  fact->value.text);
	putchar('\n');
	array_for_each(t, d->source, d->nr)
		text_line(stdout, "%-10s %s%s%s%s", t->name,
			  t->works ? "works" : "does not work",
			  t->name == d->best ? " (chosen)" : "",
			  !*t->why.text ? "" :
			  t->works	? "; " :
					  ": ",
			  t->why.text);
	return d->best ? print_abilities(d) : 0;
}

static int doctor_run(void *arg, int argc, char **argv, struct reason *why)
{
	const struct doctor_config *config = arg;
	const struct selection *selection = &config->query.selection;
	struct diagnosis d = {};
	struct target *target = NULL;
	struct host *host = NULL;
	int err = perf_probe();

	if (selection_count(selection) > 1)
		return reason_set(
			why, -EINVAL,
			"doctor examines one cgroup; give one -G, -p or --pod");
	d.no_perf = err ? perf_strerror(err) : NULL;
	err = host_open(sysroot(), &host, why);
	err = err   ?:
		      (selection_count(selection) ?
			       selection_resolve(selection, 0, host, &target,
						 why) :
			       target_find(host, "/", &target, why));
	d.target = target;
	err = err ?: try_sources(&d, config->query.source, why);
	err = err ?: print_diagnosis(&d, config->json);
	if (!err && !d.best)
		err = reason_set(why, -ENODEV,
				 "%s: no source that was tried can measure it",
				 target->name);
	free(d.source);
	target_free(target);
	host_close(host);
	return err;
}

static const struct opt options[] = {
	OPT_GROUP(query_live_options, offsetof(struct doctor_config, query)),
	{ 0, "json", NULL, opt_flag, offsetof(struct doctor_config, json),
	  "print JSON" },
	{}
};

static struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what can be measured here, why not, and the remedy",
	.details = "The default is the root cgroup, and every source.\n\n"
		   "Examples:\n"
		   "  ifstool doctor\n"
		   "  ifstool doctor -G web       # which cgroup is that?\n",
	.options = options,
	.config_size = sizeof(struct doctor_config),
	.run = doctor_run,
};
COMMAND(doctor_command)
