// SPDX-License-Identifier: GPL-2.0-only
/*
 * Once a round: from the programs' blame to the tables of the watched cgroups.
 */
#include "ebpf/tree.h"

/* Past so many, equal culprits are left for the sort to merge. */
#define SHORT_TABLE 16
/*
 * Where every cgroup is recorded, a plain neighbour whose whole branch has under
 * this part of a round's loss counts as "other".
 */
#define SLIGHT_PART 16
#define BRANCH_SLOTS 256

static int note(struct culprits *table, const struct culprit *culprit)
{
	struct culprit dropped;

	return table->len < SHORT_TABLE ?
		       culprits_add(table, culprit, SIZE_MAX, &dropped) :
		       culprits_append(table, culprit);
}

static int take_blame(const struct blame_key *key, const struct blame_sum *sum,
		      void *arg)
{
	struct bpf_tree *tree = arg;
	struct bpf_group *group = tree->owner[key->row];
	struct culprit culprit = { (int)key->cat, .ns = sum->ns,
				   .samples = sum->samples },
		       dropped;
	int err;

	if (!group)
		return 0;
	if (key->cat == TRACER_CALLS) {
		culprit = (struct culprit){ .id = WHO_ID(key->who),
					    .ns = sum->ns * CALL_COVERS_NS,
					    .name = "" };
		group->peers.by_id = true;
		return culprits_add(&group->peers, &culprit, 256, &dropped);
	}
	err = culprit_names_find(&tree->names, tree->tracer, key->who,
				 &culprit);
	if (err)
		return err == -ENOENT ? 0 : err;
	return culprits_append(&group->fresh, &culprit);
}

static bool is_own(const struct bpf_group *group, const struct culprit *culprit)
{
	return culprit->kind == CULPRIT_CGROUP &&
	       cgroup_path_below(culprit->name, group->path);
}

/* A neighbour of the victim may be one of an ancestor's own. */
static int pass_up(struct bpf_group *group, struct culprit culprit, bool slight)
{
	int err = 0;

	for (; group && !err; group = group->parent) {
		if (is_own(group, &culprit)) {
			culprit.kind = CULPRIT_SELF;
			culprit.id = 0;
			culprit.name = "self";
			culprit.marks &= ~(CULPRIT_CALLER | CULPRIT_REALTIME);
		}
		if (!slight || culprit.kind == CULPRIT_SELF) {
			err = note(&group->round, &culprit);
			continue;
		}
		group->blame[culprit.cat].known_ns += culprit.ns;
		group->blame[culprit.cat].samples += culprit.samples;
	}
	return err;
}

static bool is_plain(const struct culprit *c)
{
	return c->kind == CULPRIT_CGROUP && *c->name == '/' && !c->via &&
	       !c->marks;
}

/* What one victim lost in a round. Branches that share a slot only seem larger. */
struct round_sums {
	uint64_t total_ns[TRACER_CATS], branch_ns[BRANCH_SLOTS];
	struct culprit *sibling[BRANCH_SLOTS];
};

static size_t slot_of(const struct culprit *c, size_t len)
{
	return (hash_bytes(c->name, len) + c->cat) % BRANCH_SLOTS;
}

/* Slight siblings go by their parent, so that a crowd of jobs is one culprit. */
static void join_sibling(struct round_sums *sums, struct culprit *c,
			 size_t branch)
{
	size_t len = strrchr(c->name, '/') - c->name;
	struct culprit **first;

	if (len < branch || c->ns >= sums->total_ns[c->cat] / SLIGHT_PART)
		return;
	first = &sums->sibling[slot_of(c, len)];
	if (!*first || (*first)->cat != c->cat ||
	    shared_len((*first)->name, c->name) != len) {
		*first = c;
		return;
	}
	(*first)->name[len] = '\0';
	(*first)->id = 0;
	(*first)->ns += c->ns;
	(*first)->samples += c->samples;
	c->ns = 0;
}

/* Each plain culprit is left with its branch's slot as its rank_ns. */
static int pass_many_up(struct bpf_group *group)
{
	struct round_sums sums = {};
	int err = 0;

	for_each_culprit(c, &group->fresh)
		sums.total_ns[c->cat] += c->ns;
	for_each_culprit(c, &group->fresh) {
		size_t branch = is_plain(c) ? branch_len(c->name, group->name) :
					      0;

		if (!branch)
			continue;
		c->rank_ns = slot_of(c, branch);
		sums.branch_ns[c->rank_ns] += c->ns;
		if (!group->tree->keep_fresh)
			join_sibling(&sums, c, branch);
	}
	culprits_drop_empty(&group->fresh);
	for_each_culprit(c, &group->fresh)
		err = err   ?:
			      pass_up(group, *c,
				      is_plain(c) &&
					      sums.branch_ns[c->rank_ns] <
						      sums.total_ns[c->cat] /
							      SLIGHT_PART);
	return err;
}

static int pass_all_up(struct bpf_group *group)
{
	int err = 0;

	if (group->tree->every_victim && group->fresh.len > SLIGHT_PART)
		return pass_many_up(group);
	for_each_culprit(c, &group->fresh)
		err = err ?: pass_up(group, *c, false);
	return err;
}

static int end_round(struct bpf_group *group)
{
	unsigned int cats = 0;
	int err = 0;

	culprits_condense(&group->round, group->name, BLAME_TABLE_ENTRIES);
	for_each_culprit(c, &group->round)
		cats |= 1U << c->cat;
	for (int cat = 0; !err && cat < TRACER_CATS; cat++)
		if (cats & 1U << cat)
			err = blame_table_add(&group->blame[cat], cat,
					      &group->round);
	culprits_free(&group->round);
	return err;
}

static int take_detail(const struct detail_key *key,
		       const struct blame_sum *sum, void *arg)
{
	struct bpf_tree *tree = arg;
	struct short_text comm = short_text("%.15s", (const char *)&key->comm);
	struct detail more = { key->who ? EXTRA_BACKGROUND : EXTRA_THREAD,
			       comm.s, sum->ns, tree->rounds };
	struct culprit where = {};
	struct tracer_name stack;
	int err = 0;

	/* One sample says next to nothing. */
	if (tree->every_victim && sum->ns <= DETAIL_QUANTUM_NS)
		return 0;
	if (key->detail == DETAIL_PROCESS) {
		more.group = EXTRA_PROCESS;
		if (culprit_names_find(&tree->names, tree->tracer, key->who,
				       &where) ||
		    where.kind != CULPRIT_CGROUP)
			return 0;
	} else if (key->detail == DETAIL_SITE) {
		more.group = EXTRA_LOCK_SITE;
		more.name = tracer_name(tree->tracer, key->who, &stack) ?
				    (char *)details_site(stack.text) :
				    NULL;
	}
	for (struct bpf_group *group = tree->owner[key->row];
	     more.name && group && !err; group = group->parent)
		if (group->target &&
		    (tree->every_victim || !group->target->depth) &&
		    !(where.name && is_own(group, &where)))
			err = details_add(&group->details, &more, where.name,
					  group->name);
	return err;
}

int bpf_tree_charge(struct bpf_tree *tree)
{
	int err;

	tree->rounds++;
	array_for_each(group, tree->group, tree->nr_groups)
		culprits_free(&(*group)->fresh);
	err = tracer_take_blames(tree->tracer, take_blame, tree);
	array_for_each(group, tree->group, tree->nr_groups) {
		err = err   ?:
			      blame_mark_callers(&(*group)->fresh,
						 &(*group)->peers);
		err = err ?: pass_all_up(*group);
	}
	array_for_each(group, tree->group, tree->nr_groups)
		if (!err && (*group)->round.len)
			err = end_round(*group);
	return err || !tree->details ?
		       err :
		       tracer_take_details(tree->tracer, take_detail, tree);
}
