/* SPDX-License-Identifier: GPL-2.0-only */
/* What explain, top, watch and export share around a sampler. */
#ifndef FEED_LIVE_H
#define FEED_LIVE_H

#include "explain/advice.h"
#include "source/sampler.h"
#include "cgroup/target.h"

/* Opens a sampler with blame armed. Prints why not, and returns NULL. */
struct sampler *live_open(const struct selection *selection, unsigned int flags,
			  const struct sampler_hooks *hooks);

/*
 * One round. Prints any error but -ENODEV, which means that no cgroup is left,
 * and -ECANCELED, by which a hook says that it has printed its own.
 */
int live_round(struct sampler *sampler);

/* The exit status for @err, where -ENODEV is a partial result. */
int live_status(int err);

/* Makes @selection the whole host if it is empty, and adds all descendants. */
void live_select_tree(struct selection *selection);

bool live_selects_any(const struct selection *selection);

/* Says on stderr what the source is, and what it cannot do. */
void live_announce(struct sampler *sampler, const char *doing);

/* As source_describe(), with the reason for each thing that is not measured. */
int live_describe(struct sampler *sampler, uint64_t interval_ns,
		  struct meta *meta);

/* An extend hook: adds the cgroup's CPU time, if @reading lacks it. */
int live_read_cpu(void *ctx, struct watched *cg, struct snapshot *reading);

/*
 * For a caller that needs only deltas, from its sample hook: restarts
 * @cg's counters from zero where the source can, so that neither the source nor
 * the sampler holds its histograms and culprits between rounds.
 */
void live_forget(struct sampler *sampler, struct watched *cg);

/* The result points into @labels and @cg. */
struct identity live_identity(const struct watched *cg,
			      struct target_labels *labels);

/* Looks again for a container's name. Returns as identity_update() does. */
int live_rename(struct tree_node *node, const struct watched *cg);

/*
 * Adds to @meta the containers of @cg and of the culprits in @delta, while
 * their runtime still knows them. Returns 0 or -ENOMEM.
 */
int live_name_containers(struct meta *meta, const struct watched *cg,
			 const struct snapshot *delta);

#endif
