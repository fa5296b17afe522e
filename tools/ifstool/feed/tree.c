// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "feed/tree.h"

struct tree_claim {
	struct tree_node *victim;
	size_t path; /* offset in claim_paths */
	uint64_t ns;
};

const char *cgroup_name(const char *path)
{
	return path + (path[0] == '/' && path[1]);
}

int identity_copy(struct identity *to, const struct identity *from)
{
	const char *const source[] = { from->name, from->container_id,
				       from->container, from->pod,
				       from->namespace };
	const char **field[] = { &to->name, &to->container_id, &to->container,
				 &to->pod, &to->namespace };
	size_t size = 0;
	char *next;

	for (size_t i = 0; i < ARRAY_SIZE(source); i++)
		size += strlen(source[i]) + 1;
	next = malloc(size);
	if (!next)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(source); i++) {
		*field[i] = next;
		next = stpcpy(next, source[i]) + 1;
	}
	return 0;
}

void identity_free(struct identity *id)
{
	free((void *)id->name);
	*id = (struct identity){};
}

int identity_update(struct identity *id, const struct identity *now)
{
	struct identity old = *id;

	if (!*now->container || !strcmp(now->container, old.container))
		return 0;
	if (identity_copy(id, now))
		return -ENOMEM;
	identity_free(&old);
	return 1;
}

static int compare_names(const void *a, const void *b)
{
	const struct tree_node *x = a, *y = b;

	return strcmp(x->id.name, y->id.name);
}

int tree_add(struct tree *tree, struct tree_node *node,
	     const struct identity *id)
{
	struct tree_node **found;

	if (array_reserve(&tree->node, &tree->cap, tree->len + 1,
			  sizeof(struct tree_node *)) ||
	    identity_copy(&node->id, id))
		return -ENOMEM;
	found = tsearch(node, &tree->by_name, compare_names);
	if (!found || *found != node) {
		identity_free(&node->id);
		return found ? -EEXIST : -ENOMEM;
	}
	node->index = tree->len;
	tree->node[tree->len++] = node;
	tree->changed = true;
	return 0;
}

void tree_remove(struct tree *tree, struct tree_node *node)
{
	tdelete(node, &tree->by_name, compare_names);
	tree->node[node->index] = tree->node[--tree->len];
	tree->node[node->index]->index = node->index;
	tree->changed = true;
	identity_free(&node->id);
}

struct tree_node *tree_find(const struct tree *tree, const char *name)
{
	const struct tree_node key = { .id.name = name };
	struct tree_node **found = tfind(&key, &tree->by_name, compare_names);

	return found ? *found : NULL;
}

static struct tree_node *find_above(const struct tree *tree, const char *name)
{
	size_t len = strnlen(name, PATH_MAX - 1);
	struct tree_node *node = NULL;
	char path[PATH_MAX], *slash;

	if (!strcmp(name, "/"))
		return NULL;
	memcpy(path, name, len);
	path[len] = '\0';
	for (slash = strrchr(path, '/'); slash && !node;
	     slash = strrchr(path, '/')) {
		*slash = '\0';
		node = tree_find(tree, path);
	}
	return node ?: tree_find(tree, "/");
}

struct tree_node *tree_nearest(const struct tree *tree, const char *path)
{
	path = cgroup_name(path);
	return tree_find(tree, path) ?: find_above(tree, path);
}

static void link_nodes(struct tree *tree)
{
	if (!tree->changed)
		return;
	for (size_t i = 0; i < tree->len; i++)
		tree->node[i]->children = 0;
	for (size_t i = 0; i < tree->len; i++) {
		struct tree_node *node = tree->node[i];

		node->parent = find_above(tree, node->id.name);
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
	for (size_t i = 0; i < own->nr_culprits; i++) {
		const struct culprit *c = &own->culprit[i];
		struct tree_claim claim = { victim, tree->claim_paths.len,
					    c->ns };

		if (c->kind != CULPRIT_CGROUP)
			continue;
		if (array_reserve(&tree->claim, &tree->claim_cap,
				  tree->nr_claims + 1, sizeof(claim)) ||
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
	struct tree_node *node = tree_nearest(tree, path);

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

void tree_free(struct tree *tree)
{
	free(tree->node);
	free(tree->claim);
	buffer_free(&tree->claim_paths);
	*tree = (struct tree){};
}
