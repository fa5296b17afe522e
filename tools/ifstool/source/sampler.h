/* SPDX-License-Identifier: GPL-2.0-only */
/* Rounds of readings, and each cgroup's own time. */
#ifndef SOURCE_SAMPLER_H
#define SOURCE_SAMPLER_H

#include "source/source.h"

/*
 * Divides each round's time among the followed cgroups, so that every
 * nanosecond is the own time of exactly one.
 *
 * Sources count a cgroup with all that is or was below it. Its own time is that
 * less the deltas of the followed cgroups below. What remains is its own tasks,
 * and whatever no descendant could show: one that was not yet found, came and
 * went between two rounds, lies too deep, was refused or could not be read.
 */

/* Start it zeroed but for the first three members. */
struct own_time {
	struct target *target; /* its priv starts with this structure */
	enum hier hier; /* in which the source counts it */
	bool detailed; /* histograms and culprits are divided too */
	bool counting; /* its next delta will cover what descendants report */
	bool behind; /* a reading failed, and an ancestor took that time */
	bool divided; /* something was taken from its next or open span */
	struct snapshot *span; /* while descendants are still to be read */
	struct snapshot *owed; /* a sum of what it has yet to give up */
	bool holds_v1; /* its span stays open until those in v1 are read */
	char *v2_name; /* see overlap.c: where its tasks were last seen */
	bool v2_unsure; /* they moved in this interval */
};

/* These return 0 or -ENOMEM. */

/* Takes its delta from the ancestor that counts it. */
int own_time_report(struct own_time *own, const struct snapshot *delta);

/* Has descendants' reports taken from @span, a copy of its delta. */
int own_time_open(struct own_time *own, struct snapshot *span);

/* Leaves its own time in that span. */
void own_time_close(struct own_time *own);

/* Takes @part from its open span, or else from its next. */
int own_time_take(struct own_time *own, const struct snapshot *part);

/* Takes from its open span as much of @part as it has, and cuts @part to that. */
int own_time_hand_over(struct own_time *own, struct snapshot *part);

/* Whether an ancestor would count its time if it did not. */
bool own_time_is_covered(const struct own_time *own);

/* It has no delta this round, so an ancestor stands in for it. */
int own_time_step_aside(struct own_time *own);

void own_time_free(struct own_time *own);

/*
 * On a hybrid host, a cgroup that exists only in v1 holds tasks that v2 counts
 * too, under another name. Its own time is taken from the v2 cgroup that holds
 * those tasks. Where no single one does, or that one has less, the time is left
 * to v2. So v2 is read first.
 */

/*
 * Looks where the tasks of a v1 cgroup are now, and sets holds_v1 there. Returns
 * 0 or -ENOMEM.
 */
int overlap_survey(struct own_time *own, const struct target_set *set);

/* Cuts @span to what its v2 cgroup gives up. Returns 0 or -ENOMEM. */
int overlap_resolve(struct own_time *own, const struct target_set *set,
		    struct snapshot *span);

/* Reads a changing set of cgroups from one source, round by round. */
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
	 * See own_time.c. Without SOURCE_OWN_DETAIL, only its totals hold.
	 */
	const struct snapshot *own;
	void *user; /* the caller's */

	/* The sampler's: */
	struct sampled_span *interval; /* until its descendants are read */
	int cpu_fd; /* or -1 */
	bool calm; /* its pressure did not rise in its latest round */
	struct snapshot *origin; /* what to count from, if not from zero */
};

/* Adds its CPU time to cg->now. @often keeps the file open. */
void watched_read_cpu(struct watched *cg, bool often);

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
struct host *sampler_host(struct sampler *sampler);

/* Readings skipped so far. */
uint64_t sampler_skipped(const struct sampler *sampler);

/* Accepts NULL. */
void sampler_close(struct sampler *sampler);

#endif
