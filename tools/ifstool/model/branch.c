// SPDX-License-Identifier: GPL-2.0-only
/* Sums culprits along the tree, so that no number of leaves hides a tenant. */
#include "model/category.h"
#include "model/culprit.h"

#define NAMING_SHARE 0.8
/* Nobody can act on a QoS class, so a pod in one is named from less. */
#define POD_NAMING_SHARE 0.25

/* Sorted culprits whose paths share their first @len bytes. */
struct subtree {
	struct culprit *first, *end;
	size_t len;
};

size_t shared_len(const char *a, const char *b)
{
	size_t len = 0;

	for (size_t i = 1; a[i - 1] && a[i - 1] == b[i - 1]; i++)
		if (i > 1 && strchr("/", a[i]) && strchr("/", b[i]))
			len = i;
	return len;
}

static size_t child_len(const char *path, size_t len)
{
	return path[len] ? len + 1 + strcspn(path + len + 1, "/") : len;
}

size_t branch_len(const char *path, const char *victim)
{
	char own[PATH_MAX + 1];

	/* For each culprit of each victim, and so with no printf(). */
	own[0] = '/';
	*(char *)mempcpy(own + 1, victim, strnlen(victim, PATH_MAX - 1)) = '\0';
	return child_len(path, shared_len(path, own));
}

static bool has_path(const struct culprit *c)
{
	return c->kind == CULPRIT_CGROUP && *c->name == '/';
}

static int class_order(const struct culprit *a, const struct culprit *b)
{
	if (a->cat != b->cat || a->kind != b->kind)
		return a->cat - b->cat ?: (int)a->kind - (int)b->kind;
	return a->via - b->via ?:
				 (int)(a->marks & PARTING_MARKS) -
			       (int)(b->marks & PARTING_MARKS);
}

/* A slash sorts first, which keeps each subtree together. */
static int tree_order(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;
	const unsigned char *x = (void *)a->name, *y = (void *)b->name;

	while (*x && *x == *y)
		x++, y++;
	if (class_order(a, b) || *x != *y)
		return class_order(a, b) ?:
					   (*x == '/' ? 1 : 2 * *x) -
				       (*y == '/' ? 1 : 2 * *y);
	return culprit_kinds[a->kind].flags & KIND_NUMBERED ?
		       (a->id > b->id) - (a->id < b->id) :
		       0;
}

/* From @first on, those at or, with @below, under its first @len bytes. */
static struct subtree subtree_at(struct culprit *first, struct culprit *end,
				 size_t len, bool below)
{
	struct subtree tree = { first, first + 1, len };

	while (tree.end < end && !class_order(first, tree.end) &&
	       !strncmp(first->name, tree.end->name, len) &&
	       (!tree.end->name[len] || (below && tree.end->name[len] == '/')))
		tree.end++;
	return tree;
}

/* The child of @tree that starts at @first, or the time of its own tasks. */
static struct subtree child_at(struct subtree tree, struct culprit *first)
{
	return subtree_at(first, tree.end, child_len(first->name, tree.len),
			  first->name[tree.len]);
}

static uint64_t time_of(struct subtree tree)
{
	uint64_t ns = 0;

	for (const struct culprit *c = tree.first; c < tree.end; c++)
		ns += c->ns;
	return ns;
}

/* @into becomes the ancestor that its first @len bytes name. */
static void absorb(struct culprit *into, struct culprit *from, size_t len)
{
	if (into->name[len] || from->name[len])
		into->id = 0;
	into->name[len] = '\0';
	into->marks = from->ns > into->ns ? from->marks : into->marks;
	into->ns += from->ns;
	into->samples += from->samples;
	from->ns = 0;
}

static double naming_share(struct subtree tree)
{
	const char *name = tree.first->name;

	return pod_place(name).group_len >= tree.len &&
			       is_pod_group(
				       phrase("%.*s", (int)tree.len, name).s) ?
		       POD_NAMING_SHARE :
		       NAMING_SHARE;
}

/*
 * Shares are of @whole_ns. Whoever is named for most of @tree gets @rank_ns.
 * NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds the depth
 */
static void roll(struct subtree tree, uint64_t whole_ns, uint64_t rank_ns)
{
	double least_ns = naming_share(tree) * (double)whole_ns;
	const struct culprit *largest = NULL;
	struct subtree child;

	for (struct culprit *c = tree.first; c < tree.end; c = child.end) {
		child = child_at(tree, c);
		if (child.len > tree.len &&
		    (double)time_of(child) >= least_ns) {
			least_ns = (double)time_of(child);
			largest = c;
		}
	}
	for (struct culprit *c = tree.first; largest && c < tree.end;
	     c = child.end) {
		uint64_t ns;

		child = child_at(tree, c);
		ns = time_of(child);
		roll(child,
		     (double)ns >= NAMING_SHARE * (double)whole_ns ? whole_ns :
								     ns,
		     c == largest ? rank_ns : ns);
	}
	if (largest)
		return;
	for (struct culprit *c = tree.first + 1; c < tree.end; c++)
		absorb(tree.first, c, tree.len);
	tree.first->rank_ns = rank_ns;
}

/*
 * Returns what is too small to stand alone, or NULL.
 * NOLINTNEXTLINE(misc-no-recursion): likewise
 */
static struct culprit *gather(struct subtree tree, uint64_t least_ns)
{
	struct culprit *rest = NULL;
	struct subtree child;

	for (struct culprit *c = tree.first; c < tree.end; c = child.end) {
		struct culprit *small = c;

		child = child_at(tree, c);
		if (child.len > tree.len)
			small = gather(child, least_ns);
		if (small && rest)
			absorb(rest, small, tree.len);
		rest = rest ?: small;
	}
	return rest && rest->ns < least_ns ? rest : NULL;
}

/* Sorts along the tree, and leaves one of each. */
static void merge_equal(struct culprits *table)
{
	struct culprit *last = NULL;

	if (table->len)
		qsort(table->item, table->len, sizeof(*table->item),
		      tree_order);
	for_each_culprit(c, table) {
		if (last && !tree_order(last, c))
			absorb(last, c, strlen(c->name));
		else
			last = c;
		last->rank_ns = last->ns;
	}
	culprits_drop_empty(table);
}

/*
 * An ancestor of the victim competes only with the tasks that it holds itself.
 */
static struct subtree branch_at(const struct culprits *table,
				struct culprit *first, const char *victim)
{
	if (!has_path(first))
		return (struct subtree){ first, first + 1 };
	return subtree_at(first, table->item + table->len,
			  branch_len(first->name, victim),
			  first->name[1] &&
				  !cgroup_path_below(victim, first->name + 1));
}

void culprits_roll_up(struct culprits *table, const char *victim)
{
	struct subtree branch;

	merge_equal(table);
	for (size_t at = 0; at < table->len; at = branch.end - table->item) {
		branch = branch_at(table, &table->item[at], victim);
		if (branch.end - branch.first > 1)
			roll(branch, time_of(branch), time_of(branch));
	}
	culprits_drop_empty(table);
	culprits_sort(table);
}

void culprits_condense(struct culprits *table, const char *victim, size_t room)
{
	uint64_t total_ns[CAT_MAX] = {};
	struct subtree branch;

	merge_equal(table);
	for_each_culprit(c, table)
		total_ns[c->cat] += c->ns;
	for (size_t at = 0; table->len > room && at < table->len;
	     at = branch.end - table->item) {
		branch = branch_at(table, &table->item[at], victim);
		if (branch.end - branch.first > 1)
			gather(branch, total_ns[branch.first->cat] / room);
	}
	culprits_drop_empty(table);
	culprits_sort(table);
}

const struct culprit *culprits_stand_in(const struct culprits *table,
					const struct culprit *c)
{
	const struct culprit *best = NULL;

	for_each_culprit(above, table)
		if (has_path(c) && has_path(above) && !class_order(above, c) &&
		    cgroup_path_below(c->name, above->name) &&
		    (!best || strlen(above->name) > strlen(best->name)))
			best = above;
	return best;
}
