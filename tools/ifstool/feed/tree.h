/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroups being followed, by name, so that a culprit's path finds its row. */
#ifndef FEED_TREE_H
#define FEED_TREE_H

#include "model/snapshot.h"
#include "util/file.h"

/* Raw bytes, never NULL; "" where it does not apply. */
struct identity {
	const char *name; /* "a/b", or "/" */
	const char *container_id, *container, *pod, *namespace;
};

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
	void *by_name;
	bool changed;
	struct tree_claim *claim;
	size_t nr_claims, claim_cap;
	struct buffer claim_paths;
};

/* "a/b" for "/a/b"; the root stays "/". */
const char *cgroup_name(const char *path);

/* Copies the strings; identity_free() releases them. Returns 0 or -ENOMEM. */
int identity_copy(struct identity *to, const struct identity *from);
void identity_free(struct identity *id);

/*
 * Takes over a container's new name. One that its runtime has forgotten keeps
 * the old. Returns 1 if it changed, 0 or -ENOMEM.
 */
int identity_update(struct identity *id, const struct identity *now);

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

/* NULL if there is none called exactly @name. */
struct tree_node *tree_find(const struct tree *tree, const char *name);

/* The node at @path (leading slash or not) or nearest above it, or NULL. */
struct tree_node *tree_nearest(const struct tree *tree, const char *path);

/* Remove the nodes first. */
void tree_free(struct tree *tree);

#endif
