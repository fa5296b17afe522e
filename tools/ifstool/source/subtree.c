// SPDX-License-Identifier: GPL-2.0-only

#include "source/subtree.h"

struct subtree_walk {
	struct subtrees *trees;
	enum hier hier;
	uint64_t start_ns;
};

static struct subtree_node *find(const struct subtrees *trees, enum hier hier,
				 uint64_t id)
{
	return round_table_find(&trees->nodes, id, hier_name(hier));
}

static int meet(const struct target_entry *entry, void *arg)
{
	const struct subtree_walk *walk = arg;
	struct subtrees *trees = walk->trees;
	struct subtree_node *node = find(trees, walk->hier, entry->id);
	struct subtree_node *parent =
		entry->depth ? find(trees, walk->hier, entry->parent_id) : NULL;

	/* A rename can show it twice. */
	if (node && node->entry.round == trees->nodes.round)
		return TARGET_WALK_PRUNE;
	if (node && parent)
		parent->kept_children++;
	node = node  ?:
		       round_table_get(&trees->nodes, entry->id,
				       hier_name(walk->hier), trees->node_size);
	if (!node ||
	    array_reserve(trees->met, trees->met_cap, trees->nr_met + 1))
		return -ENOMEM;
	if (!node->dir || strcmp(node->dir, entry->dir) != 0) {
		free(node->dir);
		node->dir = strdup(entry->dir);
	}
	node->hier = walk->hier;
	node->parent = parent;
	node->depth = entry->depth;
	node->walked_ns = walk->start_ns;
	node->first = !node->entry.round;
	node->born = node->first && parent && (!parent->first || parent->born);
	node->entry.round = trees->nodes.round;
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
	struct subtree_walk walk = { trees, hier, clock_mono_ns() };
	int err;

	trees->nr_met = 0;
	*node = find(trees, hier, top.id);
	if (*node && (*node)->entry.round == trees->nodes.round)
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

void subtree_release(void *node)
{
	free(((struct subtree_node *)node)->dir);
}

void subtrees_next_round(struct subtrees *trees)
{
	round_table_next(&trees->nodes);
	trees->nr_met = 0;
}

void subtrees_free(struct subtrees *trees)
{
	round_table_free(&trees->nodes);
	free(trees->met);
}
