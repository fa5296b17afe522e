/* SPDX-License-Identifier: GPL-2.0-only */
/* A verdict and the evidence for it, as text or JSON. */
#ifndef EXPLAIN_EXPLANATION_H
#define EXPLAIN_EXPLANATION_H

#include <stdio.h>

#include "explain/advice.h"

struct explanation {
	const char *cgroup;
	const struct evidence *evidence; /* settled */
	const struct verdict *verdict;
	const struct meta *meta; /* the source, containers and reasons */
	bool undated;
};

/* Each returns 0 or -errno. */
int explanation_print(const struct explanation *e, FILE *out);
int explanation_print_json(const struct explanation *e, FILE *out);

/* The relative standard error that sampling gives a culprit; 0 if it is exact. */
double explanation_error(const struct explanation *e, const struct culprit *c);

typedef void gap_fn(void *ctx, const char *what, const char *why);

/* For both forms: calls @fn with each thing that was not measured. */
void explanation_gaps(const struct explanation *e, gap_fn *fn, void *ctx);

/* The wall time @offset_ns after the first sample. */
static inline int64_t explanation_time(const struct explanation *e,
				       uint64_t offset_ns)
{
	return e->evidence->origin_wall_ns + (int64_t)offset_ns;
}

#endif
