/* SPDX-License-Identifier: GPL-2.0-only */
/* What a span of one cgroup shows, as text or JSON. Errors are -errno. */
#ifndef EXPLAIN_EXPLANATION_H
#define EXPLAIN_EXPLANATION_H

#include "explain/verdict.h"
#include "output/table.h"

/* A row of @table, which has a view, for a category that is present in @sum. */
json_object *category_row(struct table *table, const struct snapshot *sum,
			  int cat, const char *mark);

/* "stolen 2.40 s (80.0 ms/s): rundelay 2.10 s, softirq 300 ms" */
struct phrase summary_headline(const struct snapshot *sum);
int summary_print(const char *cgroup, uint64_t samples,
		  const struct snapshot *sum, FILE *out);
json_object *summary_json(const char *cgroup, uint64_t samples,
			  const struct snapshot *sum);

struct explanation {
	const char *cgroup;
	const struct evidence *evidence; /* settled */
	const struct verdict *verdict;
	const struct meta *meta; /* the source, containers and reasons */
	bool undated;
};

int explanation_print(const struct explanation *e, FILE *out);
int explanation_print_json(const struct explanation *e, FILE *out);

#endif
