/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroups being followed, by name, so that a culprit's path finds its row. */
#ifndef FEED_TREE_H
#define FEED_TREE_H

#include "model/snapshot.h"
#include "util/file.h"
#include "util/index.h"

/* The first member of the caller's own structure. */
struct tree_node {
	struct identity id; /* the strings are the node's */
	struct tree_node *parent; /* the nearest ancestor in the tree */
	size_t children;
	size_t index;
	/* In the round last settled: */
	uint64_t taken_ns; /* by its subtree, from cgroups outside it */
	uint64_t own_taken_ns; /* by what no node below it stands for */
};

/* Start it zeroed. */
struct tree {
	struct tree_node **node; /* in no order */
	size_t len, cap;
	struct name_map by_name;
	bool changed;
	struct tree_claim *claim;
	size_t nr_claims, claim_cap;
	struct buffer claim_paths;
};

/* Returns 0, -EEXIST or -ENOMEM. */
int tree_add(struct tree *tree, struct tree_node *node,
	     const struct identity *id);
void tree_remove(struct tree *tree, struct tree_node *node);

/*
 * Notes the cgroups that @victim blames for its own time. It must stay until
 * tree_settle().
 */
int tree_claim(struct tree *tree, struct tree_node *victim,
	       const struct snapshot *own);

/*
 * Ends a round: sets every parent and children, which are stale after an add or
 * a remove, and the time taken. Returns all the time claimed.
 */
uint64_t tree_settle(struct tree *tree);

/* Names a cgroup as the nearest node at or above it. */
struct namer tree_namer(const struct tree *tree);

/* Remove the nodes first. */
void tree_free(struct tree *tree);

#endif
