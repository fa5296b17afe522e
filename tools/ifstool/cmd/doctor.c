// SPDX-License-Identifier: GPL-2.0-only
/* ifstool doctor: try each source, and say what works here and why not. */
#include <string.h>

#include "cmd/command.h"
#include "cmd/doctor_print.h"
#include "intp/perf.h"
#include "source/sampler.h"
#include "cgroup/target.h"
#include "util/file.h"

struct doctor_config {
	struct selection selection;
	bool json;
};

/* A source's strings may go when it is closed. */
static void lacks(struct doctor_source *result, int ability, const char *why)
{
	if (why && !result->lacks[ability].text[0])
		reason_set(&result->lacks[ability], 0, "%s", why);
}

static void note_categories(struct doctor_source *result,
			    const struct source *src,
			    const struct snapshot *reading)
{
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		if (reading->cat[cat].present)
			continue;
		lacks(result, cat, src->absent[cat]);
		lacks(result, cat,
		      cat == CAT_THROTTLE ?
			      "this cgroup has no CPU controller; enable cpu in its parent's cgroup.subtree_control" :
			      "this cgroup does not show it; try another source, as root");
	}
}

static void try_trigger(struct doctor_source *result, struct source *src,
			void *handle)
{
	static const struct trigger_spec spec = { CAT_RUNDELAY, NSEC_PER_SEC };
	struct pollfd poll;

	if (!src->ops->trigger)
		lacks(result, DOCTOR_TRIGGERS,
		      "this source has none, so watch compares its samples instead");
	else if (!src->ops->trigger(src, handle, &spec, &poll,
				    &result->lacks[DOCTOR_TRIGGERS]))
		result->lacks[DOCTOR_TRIGGERS].text[0] = '\0';
}

static int try_cgroup(struct doctor_source *result, struct source *src,
		      const struct target *target)
{
	const struct source_ops *ops = src->ops;
	struct snapshot reading = {};
	void *handle;
	int err = ops->add(src, target, &handle, &result->why);

	if (err)
		return err;
	if (ops->refresh)
		ops->refresh(src);
	err = ops->read(src, handle, &reading, &result->why);
	if (!err) {
		note_categories(result, src, &reading);
		lacks(result, DOCTOR_CULPRITS, src->no_culprits);
		try_trigger(result, src, handle);
	}
	ops->remove(src, handle);
	snapshot_free(&reading);
	return err;
}

static void try_source(struct diagnosis *found, const char *name,
		       const struct target *target)
{
	struct doctor_source *result = &found->source[found->nr_sources++];
	struct source src = {};

	result->name = name;
	if (source_open(&src, name, SOURCE_CULPRITS | SOURCE_TRIGGERS, target,
			&result->why))
		return;
	result->works = !try_cgroup(result, &src, target);
	if (result->works) {
		reason_set(&result->why, 0, "%s", src.ops->note ?: "");
		found->best = found->best ?: name;
	}
	source_close(&src);
}

static int try_sources(struct diagnosis *found, const char *only,
		       const struct target *target)
{
	if (only && !strcasecmp(only, "auto"))
		only = NULL;
	for (const struct source_ops *ops = source_list();
	     ops && found->nr_sources < DOCTOR_SOURCES; ops = ops->next)
		if (!only || !strcasecmp(only, ops->name))
			try_source(found, ops->name, target);
	if (found->nr_sources)
		return 0;
	msg_error("unknown source '%s'; see --help", only);
	return -EINVAL;
}

static void describe_cgroup(struct diagnosis *found,
			    const struct target *target,
			    struct target_labels *labels)
{
	target_labels(target->host, target->name, labels);
	found->cgroup = target->name;
	found->id = labels->id;
	found->runtime = labels->runtime;
	found->container = labels->container;
	found->pod = labels->pod;
	found->namespace = labels->namespace;
	for (enum hier h = 0; h < HIER_NR; h++)
		if (target->dir[h])
			found->dir[found->nr_dirs++] =
				(struct doctor_dir){ hier_name(h),
						     target->dir[h] };
}

static int examine(const struct doctor_config *config,
		   const struct target *target)
{
	static struct diagnosis found;
	struct target_labels labels;
	struct buffer release = {};
	int err = try_sources(&found, config->selection.source, target);

	_Static_assert(HIER_NR <= DOCTOR_DIRS, "a directory a hierarchy");
	if (err)
		return err;
	if (!file_read(sysroot_path("/proc/sys/kernel/osrelease").s, &release))
		found.kernel = strsep(&(char *){ release.data }, "\n");
	err = perf_probe();
	found.no_perf = err ? perf_strerror(err) : NULL;
	found.layout = host_layout(target->host);
	describe_cgroup(&found, target, &labels);
	err = config->json ? doctor_print_json(&found, stdout) :
			     doctor_print(&found, stdout);
	buffer_free(&release);
	if (err)
		msg_error("cannot print: %s", strerror(-err));
	else if (!found.best)
		msg_error("%s: no source that was tried can measure it",
			  target->name);
	return err || !found.best;
}

static int choose(const struct selection *selection, struct target_spec *spec)
{
	*spec = (struct target_spec){ TARGET_CGROUP, "/" };
	if (selection->cgroups.len)
		spec->text = selection->cgroups.item[0];
	if (selection->pids.len)
		*spec = (struct target_spec){ TARGET_PID,
					      selection->pids.item[0] };
	if (selection->pods.len)
		*spec = (struct target_spec){ TARGET_POD,
					      selection->pods.item[0] };
	if (selection->cgroups.len + selection->pids.len + selection->pods.len <
	    2)
		return 0;
	msg_error("doctor examines one cgroup; give one -G, -p or --pod");
	return -EINVAL;
}

static int doctor_run(void *arg, int argc, char **argv)
{
	const struct doctor_config *config = arg;
	struct target *target = NULL;
	struct host *host = NULL;
	struct target_error error;
	struct target_spec spec;
	int err;

	if (choose(&config->selection, &spec))
		return STATUS_ERROR;
	err = host_open(sysroot(), &host, &error);
	if (!err)
		err = target_resolve(host, &spec, &target, &error);
	if (err)
		msg_error("%s", error.text);
	else
		err = examine(config, target);
	target_free(target);
	host_close(host);
	return err ? STATUS_ERROR : STATUS_DONE;
}

static const struct opt options[] = {
	OPT_GROUP(selection_options, offsetof(struct doctor_config, selection)),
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
