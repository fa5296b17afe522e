// SPDX-License-Identifier: GPL-2.0-only
/* Coarser steps out of finer ones. Totals and histograms stay exact. */
#include "history/block.h"

/* Past the first, the smallest culprits are merged into their ancestors. */
#define MANY_CULPRITS 256
#define BRANCH_ROOM 64
/* What is left beyond this becomes "other". */
#define MOST_CULPRITS 192
#define MERGED_LISTED 8
/* While summing, a list has room for more than is kept in the end. */
#define MANY_EXTRAS 512

struct merged {
	char *name;
	struct buffer facts;
	struct snapshot sum;
	bool born, gone;
	size_t last_block;
};

static void free_merged(struct merged *cg)
{
	snapshot_free(&cg->sum);
	buffer_free(&cg->facts);
	free(cg->name);
	free(cg);
}

static int meet(struct merger *m, struct block_cgroup *listed)
{
	struct merged *cg = name_map_find(&m->by_name, listed->name);

	if (!cg) {
		cg = calloc(1, sizeof(*cg));
		if (!cg || array_push(m->cgroup, m->nr_cgroups, m->cap, cg)) {
			free(cg);
			return -ENOMEM;
		}
		cg->name = strdup(listed->name);
		if (!cg->name || name_map_add(&m->by_name, cg))
			return -ENOMEM;
	}
	listed->user = cg;
	cg->born |= listed->born && !cg->sum.span_ns;
	cg->gone = listed->gone;
	cg->last_block = m->blocks;
	return facts_copy(&cg->facts, &listed->facts);
}

static bool is_slight(const struct extra *e, void *sum)
{
	uint64_t lost_ns;

	snapshot_lost(sum, &lost_ns);
	return extra_is_list(e->group) && e->count < lost_ns / MANY_CULPRITS;
}

static int add_row(struct merged *cg, const struct snapshot *delta)
{
	if (cg->sum.culprits.len > MANY_CULPRITS)
		culprits_condense(&cg->sum.culprits, cg->name, BRANCH_ROOM);
	if (cg->sum.nr_extras > MANY_EXTRAS)
		snapshot_drop_extras(&cg->sum, is_slight, &cg->sum);
	return snapshot_add(&cg->sum, delta);
}

int merger_spare(struct merger *m, const char *path)
{
	return meta_text(&m->spared, cgroup_name(path), NULL);
}

static bool is_spared(const struct merger *m, const struct merged *cg)
{
	array_for_each(item, m->spared.item, m->spared.len)
		if (cgroup_path_below(item->key, cg->name))
			return true;
	return false;
}

/* Its ancestor's totals include it already, so only its own time moves. */
static bool fold(struct merger *m, struct merged *cg)
{
	struct merged *heir = name_map_above(&m->by_name, cg->name);

	if (!heir || !heir->sum.span_ns || is_spared(m, cg))
		return false;
	for_each_category(cat)
		heir->sum.cat[cat].self_ns += cg->sum.cat[cat].self_ns;
	name_map_remove(&m->by_name, cg);
	free_merged(cg);
	return true;
}

/* Those that came and went within the step, and children before their parents. */
static void fold_brief(struct merger *m)
{
	size_t kept = 0;

	for (size_t i = m->nr_cgroups; i--;) {
		struct merged *cg = m->cgroup[i];

		cg->gone |= cg->last_block != m->blocks;
		if (cg->born && cg->gone && fold(m, cg))
			m->cgroup[i] = NULL;
	}
	array_for_each(cg, m->cgroup, m->nr_cgroups)
		if (*cg)
			m->cgroup[kept++] = *cg;
	m->nr_cgroups = kept;
}

int merger_add(struct merger *m, struct block *b)
{
	struct block_cgroup *listed;
	int err = facts_copy(&m->node_facts, &b->node_facts);

	m->blocks++;
	array_for_each(cg, b->cgroup, b->nr_cgroups)
		err = err ?: meet(m, cg);
	while (!err && block_next_step(b))
		while (!err && (listed = block_next_row(b)))
			err = block_read_row(b, &m->delta) ?:
				      add_row(listed->user, &m->delta);
	if (!err)
		fold_brief(m);
	return err ?: (block_is_bad(b) ? -EBADMSG : 0);
}

static void trim_culprits(struct merged *cg)
{
	struct culprits *table = &cg->sum.culprits;

	culprits_condense(table, cg->name, BRANCH_ROOM);
	for (size_t i = MOST_CULPRITS; i < table->len; i++) {
		struct culprit *c = &table->item[i];

		if (cg->sum.cat[c->cat].blamed)
			cg->sum.cat[c->cat].blame->other_ns += c->ns;
		c->ns = 0;
	}
	culprits_drop_empty(table);
}

int merger_finish(struct merger *m, uint64_t step_ns, struct buffer *packed)
{
	struct block_writer w = { .listed = MERGED_LISTED };

	for (size_t i = 0; i < m->nr_cgroups; i++) {
		struct merged *cg = m->cgroup[i];
		long place;

		if (!cg->sum.span_ns)
			continue;
		place = block_list(&w, cg->name, &cg->facts);
		if (place < 0) {
			block_writer_free(&w);
			return -ENOMEM;
		}
		w.cgroup[place].born = cg->born;
		w.cgroup[place].gone = cg->gone;
		trim_culprits(cg);
		block_add_row(&w, place, &cg->sum, cg->sum.span_ns, step_ns);
	}
	block_end_step(&w, step_ns);
	return block_finish(&w, &m->node_facts, packed);
}

void merger_free(struct merger *m)
{
	name_map_clear(&m->by_name, NULL);
	array_for_each(cg, m->cgroup, m->nr_cgroups)
		free_merged(*cg);
	free(m->cgroup);
	meta_free(&m->spared);
	buffer_free(&m->node_facts);
	snapshot_free(&m->delta);
	*m = (struct merger){};
}
