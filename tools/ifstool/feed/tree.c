// SPDX-License-Identifier: GPL-2.0-only

#include "feed/tree.h"

struct tree_claim {
	struct tree_node *victim;
	size_t path; /* offset in claim_paths */
	uint64_t ns;
};

int tree_add(struct tree *tree, struct tree_node *node,
	     const struct identity *id)
{
	int err;

	if (array_reserve(tree->node, tree->cap, tree->len + 1) ||
	    identity_copy(&node->id, id))
		return -ENOMEM;
	err = name_map_add(&tree->by_name, node);
	if (err) {
		identity_free(&node->id);
		return err;
	}
	node->index = tree->len;
	tree->node[tree->len++] = node;
	tree->changed = true;
	return 0;
}

void tree_remove(struct tree *tree, struct tree_node *node)
{
	name_map_remove(&tree->by_name, node);
	tree->node[node->index] = tree->node[--tree->len];
	tree->node[node->index]->index = node->index;
	tree->changed = true;
	identity_free(&node->id);
}

static void link_nodes(struct tree *tree)
{
	if (!tree->changed)
		return;
	for (size_t i = 0; i < tree->len; i++)
		tree->node[i]->children = 0;
	for (size_t i = 0; i < tree->len; i++) {
		struct tree_node *node = tree->node[i];

		node->parent = name_map_above(&tree->by_name, node->id.name);
		if (node->parent)
			node->parent->children++;
	}
	tree->changed = false;
}

static bool within(const struct tree_node *node,
		   const struct tree_node *ancestor)
{
	while (node && node != ancestor)
		node = node->parent;
	return node;
}

int tree_claim(struct tree *tree, struct tree_node *victim,
	       const struct snapshot *own)
{
	for_each_culprit(c, &own->culprits) {
		struct tree_claim claim = { victim, tree->claim_paths.len,
					    c->ns };

		if (c->kind != CULPRIT_CGROUP)
			continue;
		if (array_reserve(tree->claim, tree->claim_cap,
				  tree->nr_claims + 1) ||
		    buffer_append(&tree->claim_paths, c->name,
				  strlen(c->name) + 1))
			return -ENOMEM;
		tree->claim[tree->nr_claims++] = claim;
	}
	return 0;
}

/* What one child takes from another stays within their parent. */
static void credit(const struct tree *tree, const struct tree_claim *claim)
{
	const char *path = tree->claim_paths.data + claim->path;
	struct tree_node *node = name_map_nearest(&tree->by_name, path);

	if (node)
		node->own_taken_ns += claim->ns;
	if (node && within(claim->victim, node))
		node->taken_ns += claim->ns;
	for (; node && !within(claim->victim, node); node = node->parent)
		node->taken_ns += claim->ns;
}

uint64_t tree_settle(struct tree *tree)
{
	uint64_t claimed_ns = 0;

	link_nodes(tree);
	for (size_t i = 0; i < tree->len; i++) {
		tree->node[i]->taken_ns = 0;
		tree->node[i]->own_taken_ns = 0;
	}
	for (size_t i = 0; i < tree->nr_claims; i++) {
		credit(tree, &tree->claim[i]);
		claimed_ns += tree->claim[i].ns;
	}
	tree->nr_claims = 0;
	tree->claim_paths.len = 0;
	return claimed_ns;
}

static struct identity name_from_tree(const void *ctx, const char *path,
				      struct phrase *buf)
{
	const struct tree *tree = ctx;
	const struct tree_node *node = name_map_nearest(&tree->by_name, path);

	return node ? node->id :
		      (struct identity){ cgroup_name(path), "", "", "", "" };
}

struct namer tree_namer(const struct tree *tree)
{
	return (struct namer){ name_from_tree, tree };
}

void tree_free(struct tree *tree)
{
	free(tree->node);
	free(tree->claim);
	buffer_free(&tree->claim_paths);
	*tree = (struct tree){};
}
