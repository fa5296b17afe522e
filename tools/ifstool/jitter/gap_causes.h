/* SPDX-License-Identifier: GPL-2.0-only */
/* cpujitter --explain: what the kernel says was taken from the probe. */
#ifndef JITTER_GAP_CAUSES_H
#define JITTER_GAP_CAUSES_H

#include "jitter/run.h"

struct explainer;

/*
 * Moves this process to a cgroup of its own, watched by @source: "kernel",
 * "bpf", or "auto" for the first that works. Close it even on failure.
 */
int explainer_open(struct jitter_run *run, const char *source,
		   struct explainer **out);
int explainer_begin(struct explainer *explainer);
/* Call between batches: it names short-lived tasks while they still exist. */
void explainer_poll(struct explainer *explainer);
/* Adds what was taken since explainer_begin() to the open window. */
int explainer_finish(struct explainer *explainer);
void explainer_close(struct explainer *explainer);

#endif
