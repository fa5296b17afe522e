// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "source/cpu_stat.h"
#include "source/sampler.h"
#include "source/target.h"
#include "util/clock.h"
#include "util/file.h"

#define MAX_WARNINGS 3

struct sampler {
	struct host *host;
	struct target_set *set;
	struct source source;
	struct sampler_hooks hooks;
	struct watched **cg;
	size_t nr, cap;
	struct snapshot before, delta;
	uint64_t rounds, skipped;
};

const struct opt selection_options[] = {
	{ 'G', "cgroup", "CGROUP", opt_strings,
	  offsetof(struct selection, cgroups),
	  "a cgroup's path, or a container's id or name; may be repeated" },
	{ 'p', "pid", "PID", opt_strings, offsetof(struct selection, pids),
	  "the cgroup of this process; may be repeated" },
	{ 0, "pod", "NS/NAME", opt_strings, offsetof(struct selection, pods),
	  "the cgroup of this Kubernetes pod; may be repeated" },
	{ 0, "source", "NAME", opt_string, offsetof(struct selection, source),
	  "auto (default), kernel, bpf or procfs" },
	{},
};

static int request_each(struct target_request *request, int kind,
			const struct strings *specs)
{
	int err = 0;

	for (size_t i = 0; !err && i < specs->len; i++)
		err = target_request_add(request, kind, specs->item[i]);
	return err;
}

static int resolve(struct sampler *s, const struct selection *selection,
		   struct reason *why)
{
	struct target_error error = { "out of memory" };
	struct target_request request = {};
	int err = request_each(&request, TARGET_CGROUP, &selection->cgroups);

	err = err ?: request_each(&request, TARGET_PID, &selection->pids);
	err = err ?: request_each(&request, TARGET_POD, &selection->pods);
	if (!err && !request.nr)
		return reason_set(
			why, -EINVAL,
			"no cgroup was given; name one with -G CGROUP, -p PID or --pod NS/NAME");
	if (selection->recursive)
		request.max_depth = selection->max_depth ?: TARGET_ANY_DEPTH;
	err = err ?: host_open(sysroot(), &s->host, &error);
	err = err ?: target_set_open(s->host, &request, &s->set, &error);
	target_request_free(&request);
	return err ? reason_set(why, err, "%s", error.text) : 0;
}

static void skip(struct sampler *s, const struct reason *why)
{
	if (s->skipped++ < MAX_WARNINGS)
		msg_warn("%s; skipped%s", why->text,
			 s->skipped == MAX_WARNINGS ?
				 ", and further cases will only be counted" :
				 "");
}

static int watch(struct sampler *s, struct target *target, struct reason *why)
{
	struct watched *cg = calloc(1, sizeof(*cg));
	int err;

	if (!cg)
		return reason_set(why, -ENOMEM, "out of memory");
	cg->name = target->name;
	cg->target = target;
	cg->selected = !target->depth;
	reason_set(why, 0, "cannot measure %s", cg->name);
	err = s->source.ops->add(&s->source, target, &cg->handle, why);
	if (err)
		free(cg);
	else
		target->priv = cg;
	return err;
}

static void unwatch(struct sampler *s, struct target *target, bool gone)
{
	struct watched *cg = target->priv;

	if (!cg)
		return;
	if (s->hooks.drop)
		s->hooks.drop(s->hooks.ctx, cg, gone);
	s->source.ops->remove(&s->source, cg->handle);
	snapshot_free(&cg->now);
	free(cg);
	target->priv = NULL;
}

/* A descendant that cannot be measured must not end a long run. */
static void on_added(struct target *target, void *sampler)
{
	struct reason why;
	int err = watch(sampler, target, &why);

	if (err && err != -ENODEV)
		skip(sampler, &why);
}

static void on_removed(struct target *target, void *sampler)
{
	unwatch(sampler, target, true);
}

static int list_watched(struct sampler *s, struct reason *why)
{
	s->nr = 0;
	if (array_reserve(&s->cg, &s->cap, s->set->nr, sizeof(void *)))
		return reason_set(why, -ENOMEM, "out of memory");
	for (size_t i = 0; i < s->set->nr; i++)
		if (s->set->targets[i]->priv)
			s->cg[s->nr++] = s->set->targets[i]->priv;
	return s->nr ? 0 : reason_set(why, -ENODEV, "the cgroup was removed");
}

static int watch_all(struct sampler *s, struct reason *why)
{
	int err = 0;

	for (size_t i = 0; !err && i < s->set->nr; i++) {
		if (s->set->targets[i]->depth)
			on_added(s->set->targets[i], s);
		else
			err = watch(s, s->set->targets[i], why);
	}
	return err ?: list_watched(s, why);
}

int sampler_open(struct sampler **sampler, const struct selection *selection,
		 unsigned int flags, const struct sampler_hooks *hooks,
		 struct reason *why)
{
	struct sampler *s = calloc(1, sizeof(*s));
	int err;

	*sampler = NULL;
	if (!s)
		return reason_set(why, -ENOMEM, "out of memory");
	if (hooks)
		s->hooks = *hooks;
	file_raise_limit();
	err = resolve(s, selection, why);
	if (!err && !s->set->nr)
		err = reason_set(why, -ENODEV, "the cgroup was removed");
	err = err   ?:
		      source_open(&s->source, selection->source, flags,
				  s->set->targets[0], why);
	err = err ?: watch_all(s, why);
	if (err)
		sampler_close(s);
	else
		*sampler = s;
	return err;
}

static int deliver(struct sampler *s, struct watched *cg)
{
	const struct sampler_hooks *hooks = &s->hooks;
	int err = hooks->extend ? hooks->extend(hooks->ctx, cg, &cg->now) : 0;

	if (err)
		return err;
	if (!cg->samples++)
		return hooks->sample ?
			       hooks->sample(hooks->ctx, cg, NULL, NULL) :
			       0;
	if (!hooks->sample)
		return 0;
	err = snapshot_delta(&s->delta, &cg->now, &s->before);
	return err ?: hooks->sample(hooks->ctx, cg, &s->before, &s->delta);
}

/*
 * The last reading is copied aside, not swapped with a spare: swapping would
 * let each cgroup's arrays grow to the size of the busiest one's.
 */
static int sample_one(struct sampler *s, struct watched *cg)
{
	struct reason why;
	int err = snapshot_copy(&s->before, &cg->now);

	if (err)
		return err;
	snapshot_clear(&cg->now);
	why.text[0] = '\0';
	err = s->source.ops->read(&s->source, cg->handle, &cg->now, &why);
	if (!err) {
		cg->now.mono_ns = clock_mono_ns();
		cg->now.wall_ns = clock_wall_ns();
		/* Not for descendants: it costs two opens for each. */
		if (cg->selected && !cg->now.has_cpu)
			cg->now.has_cpu =
				!cpu_stat_usage_ns(cg->target, &cg->now.cpu_ns);
		return deliver(s, cg);
	}
	if (err == -ENOMEM || snapshot_copy(&cg->now, &s->before))
		return -ENOMEM;
	if (!why.text[0])
		reason_set(&why, 0, "cannot read %s: %s", cg->name,
			   strerror(-err));
	if (err == -ENODEV)
		unwatch(s, cg->target, true);
	else
		skip(s, &why);
	return 0;
}

int sampler_round(struct sampler *s, struct reason *why)
{
	static const struct target_set_ops changes = { on_added, on_removed };
	int err = s->rounds++ ? target_set_refresh(s->set, &changes, s) : 0;
	int listed;

	if (!err && s->source.ops->refresh)
		err = s->source.ops->refresh(&s->source);
	for (size_t i = 0; !err && i < s->set->nr; i++)
		if (s->set->targets[i]->priv)
			err = sample_one(s, s->set->targets[i]->priv);
	listed = list_watched(s, why);
	if (err)
		return reason_set(why, err, "cannot take a sample: %s",
				  strerror(abs(err)));
	return listed;
}

size_t sampler_count(const struct sampler *s)
{
	return s->nr;
}

struct watched *sampler_get(const struct sampler *s, size_t index)
{
	return s->cg[index];
}

struct source *sampler_source(struct sampler *s)
{
	return &s->source;
}

uint64_t sampler_skipped(const struct sampler *s)
{
	return s->skipped;
}

void sampler_close(struct sampler *s)
{
	if (!s)
		return;
	for (size_t i = s->set ? s->set->nr : 0; i--;)
		unwatch(s, s->set->targets[i], false);
	source_close(&s->source);
	target_set_close(s->set);
	if (s->host)
		host_close(s->host);
	snapshot_free(&s->before);
	snapshot_free(&s->delta);
	free(s->cg);
	free(s);
}
