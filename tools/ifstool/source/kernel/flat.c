// SPDX-License-Identifier: GPL-2.0-only
/*
 * A reading is the cgroup's own file plus the sum of its descendants' deltas,
 * so that it does not fall when one of them is removed or reset. The kernel
 * discards what such a one had counted since it was last read, and the totals
 * are then marked as lower bounds.
 */

#include "source/kernel/kernel.h"

struct flat_node {
	struct subtree_node node;
	struct snapshot file; /* as last read */
	struct snapshot below; /* all that descendants counted */
	struct snapshot fresh; /* what they counted in this round */
	uint64_t gaps; /* rounds in which some of that may be missing */
	bool gap, has_file, had_children;
	int err;
};

static void release(void *node)
{
	struct flat_node *n = node;

	snapshot_free(&n->file);
	snapshot_free(&n->below);
	snapshot_free(&n->fresh);
	subtree_release(node);
}

void flat_open(struct flat_reader *flat)
{
	*flat = (struct flat_reader){ { sizeof(struct flat_node),
					{ .release = release } } };
	subtrees_next_round(&flat->trees);
}

void flat_close(struct flat_reader *flat)
{
	subtrees_free(&flat->trees);
	buffer_free(&flat->text);
	snapshot_free(&flat->reading);
	snapshot_free(&flat->delta);
}

static int read_file(struct flat_reader *flat, const char *dir)
{
	struct path path = path_of("%s/" KERNEL_STAT, dir);
	const char *odd_line;
	int err;

	snapshot_clear(&flat->reading);
	err = file_read(path.s, &flat->text);
	if (err)
		return err == -ENOENT ? -ENODEV : err;
	err = kernel_parse_stat(flat->text.data, &flat->reading, &odd_line);
	if (!err && odd_line && !flat->warned) {
		msg_warn("%s: skipping lines such as '%.60s'", path.s,
			 odd_line);
		flat->warned = true;
	}
	return err;
}

/* Leaves in flat->delta what the cgroup's own tasks lost since the last round. */
static int advance(struct flat_reader *flat, struct flat_node *n)
{
	int err = 0;

	snapshot_clear(&flat->delta);
	n->err = read_file(flat, n->node.dir);
	if (n->err)
		return n->err == -ENOMEM ? n->err : 0;
	if (n->has_file)
		err = snapshot_delta(&flat->delta, &flat->reading, &n->file);
	else if (n->node.born)
		err = snapshot_copy(&flat->delta, &flat->reading);
	n->has_file = true;
	return err ?: snapshot_copy(&n->file, &flat->reading);
}

static int sum_up(struct flat_reader *flat, struct flat_node *n)
{
	struct flat_node *parent = (struct flat_node *)n->node.parent;
	int err = advance(flat, n);

	/* A reading whose total fell counts from zero. */
	if (flat->delta.resets)
		snapshot_clear(&n->below);
	n->gap |= n->node.lost_child;
	n->gaps += n->gap;
	n->had_children |= n->node.children;
	err = err ?: snapshot_add(&n->below, &n->fresh);
	if (parent) {
		parent->gap |= n->gap || n->err || flat->delta.resets;
		err = err ?: snapshot_add(&parent->fresh, &n->fresh);
		err = err ?: snapshot_add(&parent->fresh, &flat->delta);
	}
	snapshot_clear(&n->fresh);
	n->gap = false;
	return err;
}

int flat_read(struct flat_reader *flat, const struct target *target,
	      enum hier hier, struct snapshot *out)
{
	struct subtree_node *node;
	const struct flat_node *n;
	int err = subtrees_walk(&flat->trees, target, hier, &node);

	for (size_t i = flat->trees.nr_met; !err && i--;)
		err = sum_up(flat, (struct flat_node *)flat->trees.met[i]);
	n = (struct flat_node *)node;
	err = err ?: n->err ?: snapshot_copy(out, &n->file);
	if (err)
		return err;
	if (n->had_children)
		err = snapshot_add(out, &n->below);
	out->mono_ns = node->walked_ns;
	if (!n->had_children)
		return 0;
	out->span_ns = 0;
	out->resets = 0;
	return err   ?:
		       snapshot_add_counter(out, EXTRA_AT_LEAST, AT_LEAST_ALL,
					    n->gaps);
}
