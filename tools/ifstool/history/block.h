/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A block is some steps of time, each with a row for every cgroup. It needs no
 * other block, and its times count from its own start.
 * Documentation/reference/history.rst has the layout.
 */
#ifndef HISTORY_BLOCK_H
#define HISTORY_BLOCK_H

#include "history/wire.h"
#include "model/meta.h"
#include "model/snapshot.h"
#include "util/index.h"

/* Unpacked. Ten thousand busy cgroups take a tenth of it. */
#define BLOCK_MAX_BYTES (256 << 20)
/* Keeps sums of times far from overflow. */
#define BLOCK_MAX_NS (UINT64_C(1) << 58)

/*
 * Facts are keys and values in turn. Those of a cgroup have no path in their
 * keys, so that alike cgroups have the same bytes.
 */
#define FACT_CONTAINER "container"

/* Those that are not settings of the cgroup at @path go to @rest. */
void facts_pack(struct wire_out *out, const struct meta *meta, const char *path,
		struct meta *rest);
/* @name is the cgroup, or NULL for the node. The container is left out. */
int facts_unpack(const struct buffer *facts, const char *name,
		 struct meta *meta);
/* NULL if it has none. */
const char *facts_container(const struct buffer *facts);
int facts_copy(struct buffer *to, const struct buffer *from);

struct block_cgroup {
	char *name;
	struct buffer facts;
	bool born, gone; /* within the block, as far as the recorder saw */
	size_t first_step, end_step; /* those that have its rows */
	void *user; /* the reader's */
};

/* Start it zeroed. Calls that grow it give 0 or -ENOMEM. */
struct block_writer {
	struct block_cgroup *cgroup;
	size_t nr_cgroups, cgroup_cap, nr_steps;
	size_t listed; /* of a row's threads or processes, so many are kept */

	struct name_map by_text;
	size_t nr_texts;
	struct wire_out texts, steps, rows, row;
};

/* Lists a cgroup, after its parent. Returns its place, or -ENOMEM. */
long block_list(struct block_writer *w, const char *name,
		const struct buffer *facts);
/* @span_ns is the part of the step that @delta covers. */
void block_add_row(struct block_writer *w, size_t place,
		   const struct snapshot *delta, uint64_t span_ns,
		   uint64_t step_ns);
/* The step begins where the last one ended. */
void block_end_step(struct block_writer *w, uint64_t step_ns);
/* Compresses it into @packed, and leaves @w empty even after an error. */
int block_finish(struct block_writer *w, const struct buffer *node_facts,
		 struct buffer *packed);
void block_writer_free(struct block_writer *w);

/* Start it zeroed, and reuse it. What it points to lasts until the next load. */
struct block {
	struct buffer raw, node_facts;
	struct block_cgroup *cgroup;
	size_t nr_cgroups, cgroup_cap;
	/* After block_next_step(): */
	size_t step;
	uint64_t from_ns, step_ns;

	const char **text;
	size_t nr_texts, text_cap;
	int cat[CAT_MAX], nr_cats;
	struct wire_in steps, rows, row;
};

/* These give 0, -ENOMEM, or -EBADMSG for damage. */
int block_unpack(struct block *b, const void *packed, size_t len);
/* The same for what is in b->raw. */
int block_parse(struct block *b);
/* Of the row that block_next_row() gave. It sets no time but the span. */
int block_read_row(struct block *b, struct snapshot *delta);

bool block_next_step(struct block *b);
struct block_cgroup *block_next_row(struct block *b);
/* Whether those two ended because of damage. */
static inline bool block_is_bad(const struct block *b)
{
	return b->steps.bad || b->rows.bad;
}

void block_free(struct block *b);

/* Between block.c and row.c. */
size_t block_intern(struct block_writer *w, const char *text);
void row_write(struct block_writer *w, const struct snapshot *delta);

/* Sums blocks into one of a single step. Start it zeroed. */
struct merger {
	struct merged **cgroup;
	size_t nr_cgroups, cap, blocks;
	struct name_map by_name;
	struct meta spared; /* only keys */
	struct buffer node_facts;
	struct snapshot delta;
};

/* Before any block: keeps a cgroup from being folded, however short its life. */
int merger_spare(struct merger *m, const char *path);
/* Errors are those of block_unpack(). After one, the sums are spoilt. */
int merger_add(struct merger *m, struct block *b);
int merger_finish(struct merger *m, uint64_t step_ns, struct buffer *packed);
void merger_free(struct merger *m);

#endif
