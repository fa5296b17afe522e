/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a changing set of cgroups from one source, round by round. */
#ifndef SOURCE_SAMPLER_H
#define SOURCE_SAMPLER_H

#include "model/meta.h"
#include "source/own_time.h"
#include "source/source.h"
#include "util/options.h"

struct watched {
	struct own_time books; /* the sampler's */
	const char *name; /* as in a capture: "docker/3f2a", or "/" */
	struct target *target;
	void *handle; /* the source's */
	bool selected; /* asked for, not found by descent */
	uint64_t samples;
	struct snapshot now; /* the latest reading */
	/*
	 * In the sample hook: the part of the delta that no other cgroup's has.
	 * See own_time.h. Without SOURCE_OWN_DETAIL, only its totals hold.
	 */
	const struct snapshot *own;
	void *user; /* the caller's */

	/* The sampler's: */
	struct sampled_span *interval; /* until its descendants are read */
	struct snapshot *origin; /* what to count from, if not from zero */
};

struct sampler;

struct sampler_hooks {
	/*
	 * A new reading is in cg->now. @before and @delta are NULL for a
	 * cgroup's first, and last only for the call. A delta comes after those
	 * of the cgroup's descendants. Nonzero ends the round.
	 */
	int (*sample)(void *ctx, struct watched *cg,
		      const struct snapshot *before,
		      const struct snapshot *delta);
	/* Optional: adds extras to a reading before it is used. */
	int (*extend)(void *ctx, struct watched *cg, struct snapshot *reading);
	/* Optional: @cg is about to be freed, as it is gone or at close. */
	void (*drop)(void *ctx, struct watched *cg, bool gone);
	void *ctx;
};

/* Resolves the selection and opens the source. @flags are SOURCE_*. */
int sampler_open(struct sampler **sampler, const struct selection *selection,
		 const char *source, unsigned int flags,
		 const struct sampler_hooks *hooks, struct reason *why);

/*
 * Follows cgroups that came or went, then reads each one. A reading that
 * cannot be parsed is skipped with a warning. In a recursive selection, self_ns
 * is the sum of the cgroup's own time. Returns -ENODEV once no cgroup is left.
 */
int sampler_round(struct sampler *sampler, struct reason *why);

/* The cgroups, in a stable order; valid until the next round. */
size_t sampler_count(const struct sampler *sampler);
struct watched *sampler_get(const struct sampler *sampler, size_t index);

struct source *sampler_source(struct sampler *sampler);

/* Readings skipped so far. */
uint64_t sampler_skipped(const struct sampler *sampler);

/* Accepts NULL. */
void sampler_close(struct sampler *sampler);

#endif
