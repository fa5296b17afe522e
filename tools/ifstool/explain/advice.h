/* SPDX-License-Identifier: GPL-2.0-only */
/* Culprits and verdicts in words. The results hold users' text: escape them. */
#ifndef EXPLAIN_ADVICE_H
#define EXPLAIN_ADVICE_H

#include "feed/tree.h"
#include "explain/verdict.h"
#include "model/meta.h"
#include "util/text.h"

/* The key META_CONTAINER "docker/3f2a" holds that cgroup's container name. */
#define META_CONTAINER "container:"

/* The keys "no_culprits", "no_smt" and so on say why that was not measured. */
#define META_ABSENT "no_"

/* Returned by value, like struct short_text. */
struct phrase {
	char s[2048];
};

/* The container in a cgroup, or NULL. @meta may be NULL. */
const char *container_of_cgroup(const struct meta *meta, const char *path);

/* "web", "shop/checkout-7d9/app", a short id for want of a name, or "". */
struct phrase word_container(const struct identity *id);

/* "a/b", or "web (docker/3f2a)" where @meta names its container. */
struct phrase word_cgroup(const struct meta *meta, const char *path);

/* "batch/etl", "IRQ 24 (eth0)", "its own threads" */
struct phrase word_culprit(const struct meta *meta,
			   const struct culprit *culprit);

/* "2.40 s", or "at least 2.40 s" */
struct short_text word_total(uint64_t ns, bool at_least);

/* "batch/etl took 71% of the 2.40 s that shop/checkout lost" */
struct phrase word_verdict(const struct meta *meta, const char *victim,
			   const struct verdict *verdict,
			   const struct evidence *ev);

#define ADVICE_MAX 3

/* What to try next, best first. Returns how many of @steps it filled. */
size_t word_advice(const char *victim, const struct verdict *verdict,
		   struct phrase steps[ADVICE_MAX]);

#endif
