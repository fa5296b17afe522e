// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "feed/live.h"
#include "cgroup/cpu_stat.h"
#include "source/describe.h"

/* Later containers go by their cgroup's path, so that memory stays bounded. */
#define MAX_NAMES 512

struct sampler *live_open(const struct selection *selection, unsigned int flags,
			  const struct sampler_hooks *hooks)
{
	struct sampler *sampler;
	struct reason why;

	if (!sampler_open(&sampler, selection, flags | SOURCE_CULPRITS, hooks,
			  &why))
		return sampler;
	msg_error("%s", why.text);
	return NULL;
}

int live_round(struct sampler *sampler)
{
	struct reason why = {};
	int err = sampler_round(sampler, &why);

	if (err && err != -ENODEV && err != -ECANCELED)
		msg_error("%s", *why.text ? why.text : strerror(-err));
	return err;
}

int live_status(int err)
{
	if (err == -ENODEV)
		return STATUS_PARTIAL;
	return err ? STATUS_ERROR : STATUS_DONE;
}

bool live_selects_any(const struct selection *selection)
{
	return selection->cgroups.len || selection->pids.len ||
	       selection->pods.len;
}

void live_select_tree(struct selection *selection)
{
	static const char *root = "/";

	if (!live_selects_any(selection))
		selection->cgroups = (struct strings){ &root, 1 };
	selection->recursive = true;
}

void live_announce(struct sampler *sampler, const char *doing)
{
	const struct source *src = sampler_source(sampler);

	msg_info("%s, source %s%s%s", doing, src->ops->name,
		 src->ops->note ? ": " : "", src->ops->note ?: "");
	if (src->no_culprits)
		msg_warn("no culprits: %s", src->no_culprits);
}

int live_describe(struct sampler *sampler, uint64_t interval_ns,
		  struct meta *meta)
{
	const struct source *src = sampler_source(sampler);
	int err = source_describe(src, interval_ns, meta);
	char key[32];

	if (!err && src->no_culprits)
		err = meta_set(meta, META_ABSENT "culprits", "%s",
			       src->no_culprits);
	for (int cat = 0; !err && cat < CAT_KNOWN; cat++) {
		snprintf(key, sizeof(key), META_ABSENT "%s",
			 category_name(cat));
		if (src->absent[cat])
			err = meta_set(meta, key, "%s", src->absent[cat]);
	}
	return err;
}

int live_read_cpu(void *ctx, struct watched *cg, struct snapshot *reading)
{
	if (!reading->has_cpu)
		reading->has_cpu =
			!cpu_stat_usage_ns(cg->target, &reading->cpu_ns);
	return 0;
}

void live_forget(struct sampler *sampler, struct watched *cg)
{
	struct source *src = sampler_source(sampler);
	struct snapshot *now = &cg->now;

	/* The intp metrics of a named cgroup follow its running totals. */
	if (!src->ops->forget || cg->selected)
		return;
	src->ops->forget(src, cg->handle);
	for (int cat = 0; cat < CAT_KNOWN; cat++) {
		hist_free(&now->cat[cat].hist);
		now->cat[cat] = (struct cat_stat){ now->cat[cat].present };
		now->blame[cat] = (struct blame){ now->blame[cat].present };
	}
	snapshot_drop_culprits(now);
	free(now->culprit);
	now->culprit = NULL;
	now->culprit_cap = 0;
}

static struct identity identify(struct host *host, const char *name,
				struct target_labels *labels)
{
	target_labels(host, name, labels);
	return (struct identity){ name, labels->id, labels->container,
				  labels->pod, labels->namespace };
}

struct identity live_identity(const struct watched *cg,
			      struct target_labels *labels)
{
	return identify(cg->target->host, cg->name, labels);
}

int live_rename(struct tree_node *node, const struct watched *cg)
{
	struct target_labels labels;
	struct identity id;

	/* Each miss reads the runtimes' files again, so look ever less often. */
	if (!*node->id.container_id ||
	    (!*node->id.container && (cg->samples & (cg->samples - 1))))
		return 0;
	id = live_identity(cg, &labels);
	return identity_update(&node->id, &id);
}

static int name_container(struct meta *meta, struct host *host,
			  const char *path)
{
	struct target_labels labels;
	struct identity id;
	struct phrase key;

	if (meta->len >= MAX_NAMES || container_of_cgroup(meta, path))
		return 0;
	id = identify(host, cgroup_name(path), &labels);
	if (!*id.container && !*id.pod)
		return 0;
	snprintf(key.s, sizeof(key.s), META_CONTAINER "%s", id.name);
	return meta_set(meta, key.s, "%s", word_container(&id).s);
}

int live_name_containers(struct meta *meta, const struct watched *cg,
			 const struct snapshot *delta)
{
	int err = name_container(meta, cg->target->host, cg->name);

	for (size_t i = 0; !err && i < delta->nr_culprits; i++)
		if (delta->culprit[i].kind == CULPRIT_CGROUP)
			err = name_container(meta, cg->target->host,
					     delta->culprit[i].name);
	return err;
}
