/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For sources whose counters leave out descendants. Each round lists a subtree
 * once, however many followed cgroups lie in it, and keeps a node for each of
 * its cgroups in which the source sums from the leaves up.
 */
#ifndef SOURCE_SUBTREE_H
#define SOURCE_SUBTREE_H

#include "cgroup/target.h"
#include "util/index.h"

/* The first member of the source's own structure, which starts zeroed. */
struct subtree_node {
	struct round_entry entry; /* by id and hierarchy */
	enum hier hier;
	char *dir;
	struct subtree_node *parent; /* NULL at the top of a walk */
	unsigned int depth; /* below that top */
	uint64_t walked_ns; /* when that walk began */

	bool first; /* this round met it for the first time */
	bool born; /* and its top was walked before, so it is new since then */
	size_t children, kept_children; /* of the last round; met again since */
	bool lost_child; /* one was removed since the last round */
};

/* Start it zeroed but for @node_size and nodes.release. */
struct subtrees {
	size_t node_size;
	struct round_table nodes; /* its release() ends with subtree_release() */
	struct subtree_node **met; /* by the last walk, parents first */
	size_t nr_met, met_cap;
};

void subtree_release(void *node);
/* Frees the nodes that the last round did not meet. */
void subtrees_next_round(struct subtrees *trees);

/*
 * Finds the node of @target. Unless a walk of this round has met it, walks it;
 * otherwise nr_met is 0. Give ancestors first. Returns 0 or -errno: -ENODEV if
 * it was removed.
 */
int subtrees_walk(struct subtrees *trees, const struct target *target,
		  enum hier hier, struct subtree_node **node);

/* The nearest node at or above both, or NULL. */
struct subtree_node *subtree_common(struct subtree_node *a,
				    struct subtree_node *b);

void subtrees_free(struct subtrees *trees);

#endif
