// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source/subtree.h"

struct subtree_walk {
	struct subtrees *trees;
	enum hier hier;
};

static int compare_ids(const void *left, const void *right)
{
	const struct subtree_node *a = left, *b = right;

	if (a->hier != b->hier)
		return a->hier < b->hier ? -1 : 1;
	return (a->id > b->id) - (a->id < b->id);
}

static struct subtree_node *find(const struct subtrees *trees, enum hier hier,
				 uint64_t id)
{
	const struct subtree_node key = { hier, id };
	struct subtree_node **slot = tfind(&key, &trees->by_id, compare_ids);

	return slot ? *slot : NULL;
}

static struct subtree_node *create(struct subtrees *trees, enum hier hier,
				   uint64_t id)
{
	struct subtree_node *node;

	if (array_reserve(&trees->all, &trees->cap, trees->nr + 1,
			  sizeof(void *)))
		return NULL;
	node = calloc(1, trees->node_size);
	if (!node)
		return NULL;
	*node = (struct subtree_node){ hier, id };
	trees->all[trees->nr++] = node;
	return tsearch(node, &trees->by_id, compare_ids) ? node : NULL;
}

static int meet(const struct target_entry *entry, void *arg)
{
	const struct subtree_walk *walk = arg;
	struct subtrees *trees = walk->trees;
	struct subtree_node *node = find(trees, walk->hier, entry->id);
	struct subtree_node *parent =
		entry->depth ? find(trees, walk->hier, entry->parent_id) : NULL;

	/* A rename can show it twice. */
	if (node && node->round == trees->round)
		return TARGET_WALK_PRUNE;
	if (node && parent)
		parent->kept_children++;
	node = node ?: create(trees, walk->hier, entry->id);
	if (!node || array_reserve(&trees->met, &trees->met_cap,
				   trees->nr_met + 1, sizeof(void *)))
		return -ENOMEM;
	if (!node->dir || strcmp(node->dir, entry->dir) != 0) {
		free(node->dir);
		node->dir = strdup(entry->dir);
	}
	node->parent = parent;
	node->depth = entry->depth;
	node->first = !node->round;
	node->born = node->first && parent && (!parent->first || parent->born);
	node->round = trees->round;
	node->kept_children = 0;
	trees->met[trees->nr_met++] = node;
	return node->dir ? 0 : -ENOMEM;
}

static void count_children(struct subtrees *trees)
{
	for (size_t i = 0; i < trees->nr_met; i++) {
		struct subtree_node *node = trees->met[i];

		node->lost_child = node->kept_children < node->children;
		node->children = 0;
		if (node->parent)
			node->parent->children++;
	}
}

int subtrees_walk(struct subtrees *trees, const struct target *target,
		  enum hier hier, struct subtree_node **node)
{
	const struct target_entry top = { .dir = target->dir[hier],
					  .id = target->id[hier] };
	struct subtree_walk walk = { trees, hier };
	int err;

	trees->nr_met = 0;
	*node = find(trees, hier, top.id);
	if (*node && (*node)->round == trees->round)
		return 0;
	err = target_open_dir(target, hier);
	if (err < 0)
		return err;
	close(err);
	err = meet(&top, &walk);
	err = err ?: target_walk(target, hier, TARGET_ANY_DEPTH, meet, &walk);
	count_children(trees);
	*node = find(trees, hier, top.id);
	return err;
}

struct subtree_node *subtree_common(struct subtree_node *a,
				    struct subtree_node *b)
{
	while (a && b && a != b) {
		if (a->depth > b->depth)
			a = a->parent;
		else
			b = b->parent;
	}
	return a == b ? a : NULL;
}

static void sweep(struct subtrees *trees, uint64_t keep_round)
{
	size_t kept = 0;

	for (size_t i = 0; i < trees->nr; i++) {
		struct subtree_node *node = trees->all[i];

		if (node->round == keep_round) {
			trees->all[kept++] = node;
			continue;
		}
		tdelete(node, &trees->by_id, compare_ids);
		if (trees->release)
			trees->release(node);
		free(node->dir);
		free(node);
	}
	trees->nr = kept;
	trees->nr_met = 0;
}

void subtrees_next_round(struct subtrees *trees)
{
	sweep(trees, trees->round++);
}

void subtrees_free(struct subtrees *trees)
{
	sweep(trees, UINT64_MAX);
	free(trees->all);
	free(trees->met);
}
