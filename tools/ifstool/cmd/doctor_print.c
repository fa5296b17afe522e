// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/doctor_print.h"

#include <limits.h>
#include <string.h>

#include "output/json.h"
#include "output/table.h"
#include "util/text.h"

/* Each reason once, numbered in order of first use. */
struct footnotes {
	const char *text[DOCTOR_SOURCES * DOCTOR_ABILITIES];
	size_t nr;
};

static const char *ability_name(int ability)
{
	if (ability < CAT_KNOWN)
		return category_name(ability);
	return ability == DOCTOR_CULPRITS ? "culprits" : "triggers";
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

static void print_sources(const struct diagnosis *found, FILE *out)
{
	for (size_t i = 0; i < found->nr_sources; i++) {
		const struct doctor_source *source = &found->source[i];
		const char *why = source->why.text;
		char line[sizeof(source->why.text) + 64];

		snprintf(line, sizeof(line), "%s%s%s%s",
			 source->works ? "works" : "does not work",
			 source->name == found->best ? " (chosen)" : "",
			 !*why	       ? "" :
			 source->works ? "; " :
					 ": ",
			 why);
		print_fact(source->name, line, out);
	}
}

static int print_abilities(const struct diagnosis *found, FILE *out)
{
	struct table_column columns[1 + DOCTOR_SOURCES] = { { "MEASURE" } };
	const struct doctor_source *working[DOCTOR_SOURCES];
	struct footnotes notes = {};
	struct table *table;
	size_t nr = 0;
	int err;

	for (size_t i = 0; i < found->nr_sources; i++) {
		if (!found->source[i].works)
			continue;
		working[nr++] = &found->source[i];
		columns[nr].title = found->source[i].name;
	}
	table = table_new(columns, 1 + nr);
	for (int ability = 0; ability < DOCTOR_ABILITIES; ability++) {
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

int doctor_print(const struct diagnosis *found, FILE *out)
{
	print_fact("Linux", found->kernel, out);
	print_fact("Layout", found->layout, out);
	print_fact("Perf", found->no_perf ?: "events are allowed", out);
	print_fact("Cgroup", found->cgroup, out);
	print_fact("Directory", found->dir[0].path, out);
	print_fact("Runtime", found->runtime, out);
	print_fact("Container", found->container, out);
	print_fact("Pod", found->pod, out);
	print_fact("Namespace", found->namespace, out);
	fputc('\n', out);
	print_sources(found, out);
	if (!found->best)
		return 0;
	fputc('\n', out);
	return print_abilities(found, out);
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

static json_object *source_json(const struct doctor_source *source)
{
	json_object *object = verdict_json(source->works, source->why.text);
	json_object *categories =
		json_set(object, "categories", json_object_new_object());

	for (int ability = 0; ability < DOCTOR_ABILITIES; ability++) {
		const char *why = source->works ? source->lacks[ability].text :
						  source->why.text;

		json_set(ability < CAT_KNOWN ? categories : object,
			 ability_name(ability), verdict_json(!*why, why));
	}
	return object;
}

static void set_container(json_object *top, const struct diagnosis *found)
{
	set_known(top, "id", found->id);
	set_known(top, "runtime", found->runtime);
	set_known(top, "container", found->container);
	set_known(top, "pod", found->pod);
	set_known(top, "namespace", found->namespace);
}

int doctor_print_json(const struct diagnosis *found, FILE *out)
{
	json_object *top = json_object_new_object(), *part;

	set_known(top, "kernel", found->kernel);
	set_known(top, "layout", found->layout);
	set_known(top, "cgroup", found->cgroup);
	part = json_set(top, "directories", json_object_new_object());
	for (size_t i = 0; i < found->nr_dirs; i++)
		set_known(part, found->dir[i].hierarchy, found->dir[i].path);
	set_container(top, found);
	json_set(top, "perf_events",
		 verdict_json(!found->no_perf, found->no_perf));
	set_known(top, "source", found->best);
	part = json_set(top, "sources", json_object_new_object());
	for (size_t i = 0; i < found->nr_sources; i++)
		json_set(part, found->source[i].name,
			 source_json(&found->source[i]));
	return json_print(top, out);
}
