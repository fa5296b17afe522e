// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/doctor_print.h"

#include <limits.h>
#include <string.h>

#include "output/json.h"
#include "output/table.h"
#include "util/text.h"

/* Each reason once, numbered in order of first use. */
struct footnotes {
	const char *text[CHECKUP_SOURCES * CHECKUP_ABILITIES];
	size_t nr;
};

static const char *ability_name(int ability)
{
	if (ability < CAT_KNOWN)
		return category_name(ability);
	return ability == CHECKUP_CULPRITS ? "culprits" : "triggers";
}

static size_t footnote(struct footnotes *notes, const char *text)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (!strcmp(notes->text[i], text))
			return i + 1;
	notes->text[notes->nr] = text;
	return ++notes->nr;
}

static void print_fact(const char *name, const char *value, FILE *out)
{
	char safe[4 * PATH_MAX];

	if (value && *value)
		fprintf(out, "%-11s%s\n", name,
			text_safe(safe, sizeof(safe), value));
}

static void print_sources(const struct checkup *checkup, FILE *out)
{
	for (size_t i = 0; i < checkup->nr_sources; i++) {
		const struct checkup_source *source = &checkup->source[i];
		const char *why = source->why.text;
		char line[sizeof(source->why.text) + 64];

		snprintf(line, sizeof(line), "%s%s%s%s",
			 source->works ? "works" : "does not work",
			 source->name == checkup->best ? " (chosen)" : "",
			 !*why	       ? "" :
			 source->works ? "; " :
					 ": ",
			 why);
		print_fact(source->name, line, out);
	}
}

static int print_abilities(const struct checkup *checkup, FILE *out)
{
	struct table_column columns[1 + CHECKUP_SOURCES] = { { "MEASURE" } };
	const struct checkup_source *working[CHECKUP_SOURCES];
	struct footnotes notes = {};
	struct table *table;
	size_t nr = 0;
	int err;

	for (size_t i = 0; i < checkup->nr_sources; i++) {
		if (!checkup->source[i].works)
			continue;
		working[nr++] = &checkup->source[i];
		columns[nr].title = checkup->source[i].name;
	}
	table = table_new(columns, 1 + nr);
	for (int ability = 0; ability < CHECKUP_ABILITIES; ability++) {
		table_cell(table, "%s", ability_name(ability));
		for (size_t i = 0; i < nr; i++) {
			const char *why = working[i]->lacks[ability].text;

			if (*why)
				table_cell(table, "no [%zu]",
					   footnote(&notes, why));
			else
				table_cell(table, "yes");
		}
	}
	err = table_print(table, out);
	for (size_t i = 0; i < notes.nr; i++) {
		char safe[4 * sizeof(struct reason)];

		fprintf(out, "%s[%zu] %s\n", i ? "" : "\n", i + 1,
			text_safe(safe, sizeof(safe), notes.text[i]));
	}
	return err;
}

int checkup_print(const struct checkup *checkup, FILE *out)
{
	print_fact("Linux", checkup->kernel, out);
	print_fact("Layout", checkup->layout, out);
	print_fact("Perf", checkup->no_perf ?: "events are allowed", out);
	print_fact("Cgroup", checkup->cgroup, out);
	print_fact("Directory", checkup->dir[0].path, out);
	print_fact("Runtime", checkup->runtime, out);
	print_fact("Container", checkup->container, out);
	print_fact("Pod", checkup->pod, out);
	print_fact("Namespace", checkup->namespace, out);
	fputc('\n', out);
	print_sources(checkup, out);
	if (!checkup->best)
		return 0;
	fputc('\n', out);
	return print_abilities(checkup, out);
}

static void set_known(json_object *object, const char *key, const char *text)
{
	json_set(object, key, json_text(text && *text ? text : NULL));
}

static json_object *verdict_json(bool works, const char *note)
{
	json_object *object = json_object_new_object();

	json_set(object, "works", json_object_new_boolean(works));
	set_known(object, "note", note);
	return object;
}

static json_object *source_json(const struct checkup_source *source)
{
	json_object *object = verdict_json(source->works, source->why.text);
	json_object *categories =
		json_set(object, "categories", json_object_new_object());

	for (int ability = 0; ability < CHECKUP_ABILITIES; ability++) {
		const char *why = source->works ? source->lacks[ability].text :
						  source->why.text;

		json_set(ability < CAT_KNOWN ? categories : object,
			 ability_name(ability), verdict_json(!*why, why));
	}
	return object;
}

static void set_container(json_object *top, const struct checkup *checkup)
{
	set_known(top, "id", checkup->id);
	set_known(top, "runtime", checkup->runtime);
	set_known(top, "container", checkup->container);
	set_known(top, "pod", checkup->pod);
	set_known(top, "namespace", checkup->namespace);
}

int checkup_print_json(const struct checkup *checkup, FILE *out)
{
	json_object *top = json_object_new_object(), *part;

	set_known(top, "kernel", checkup->kernel);
	set_known(top, "layout", checkup->layout);
	set_known(top, "cgroup", checkup->cgroup);
	part = json_set(top, "directories", json_object_new_object());
	for (size_t i = 0; i < checkup->nr_dirs; i++)
		set_known(part, checkup->dir[i].hierarchy,
			  checkup->dir[i].path);
	set_container(top, checkup);
	json_set(top, "perf_events",
		 verdict_json(!checkup->no_perf, checkup->no_perf));
	set_known(top, "source", checkup->best);
	part = json_set(top, "sources", json_object_new_object());
	for (size_t i = 0; i < checkup->nr_sources; i++)
		json_set(part, checkup->source[i].name,
			 source_json(&checkup->source[i]));
	return json_print(top, out);
}
