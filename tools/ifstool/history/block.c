// SPDX-License-Identifier: GPL-2.0-only
/* A block's lists and steps, and its compression. */
#include <zstd.h>

#include "history/block.h"

#define ZSTD_LEVEL 3

enum {
	CGROUP_BORN = 1,
	CGROUP_GONE = 2,
};

struct interned {
	char *text;
	size_t place;
};

size_t block_intern(struct block_writer *w, const char *text)
{
	struct interned *known = name_map_find(&w->by_text, text);
	size_t size;

	if (known)
		return known->place;
	size = strlen(text) + 1;
	known = malloc(sizeof(*known) + size);
	if (known)
		*known = (struct interned){ memcpy(known + 1, text, size),
					    w->nr_texts };
	if (!known || name_map_add(&w->by_text, known)) {
		free(known);
		w->texts.failed = true;
	}
	wire_put_text(&w->texts, text);
	return w->nr_texts++;
}

long block_list(struct block_writer *w, const char *name,
		const struct buffer *facts)
{
	struct block_cgroup cg = { strdup(name) };

	if (cg.name && !facts_copy(&cg.facts, facts) &&
	    !array_push(w->cgroup, w->nr_cgroups, w->cgroup_cap, cg))
		return (long)w->nr_cgroups - 1;
	buffer_free(&cg.facts);
	free(cg.name);
	return -ENOMEM;
}

void block_add_row(struct block_writer *w, size_t place,
		   const struct snapshot *delta, uint64_t span_ns,
		   uint64_t step_ns)
{
	struct block_cgroup *cg = &w->cgroup[place];

	if (!cg->end_step)
		cg->first_step = w->nr_steps;
	cg->end_step = w->nr_steps + 1;
	wire_put_near(&w->row, span_ns, step_ns);
	row_write(w, delta);
	wire_put(&w->rows, place);
	wire_put_part(&w->rows, &w->row);
}

void block_end_step(struct block_writer *w, uint64_t step_ns)
{
	wire_put(&w->steps, step_ns);
	wire_put_part(&w->steps, &w->rows);
	w->nr_steps++;
}

static void put_lists(struct block_writer *w, const struct buffer *node_facts,
		      struct wire_out *out)
{
	wire_put(out, nr_categories);
	for_each_category(cat)
		wire_put_text(out, category_name(cat));
	wire_put_bytes(out, node_facts->data, node_facts->len);
	wire_put(out, w->nr_cgroups);
	array_for_each(cg, w->cgroup, w->nr_cgroups) {
		wire_put_text(out, cg->name);
		wire_put(out, cg->born * CGROUP_BORN | cg->gone * CGROUP_GONE);
		wire_put(out, cg->first_step);
		wire_put(out, cg->end_step);
		wire_put_bytes(out, cg->facts.data, cg->facts.len);
	}
	wire_put_part(out, &w->texts);
}

/* The lists end a zstd block, as texts and numbers have unlike statistics. */
static int compress_parts(const struct buffer *lists,
			  const struct buffer *steps, struct buffer *packed)
{
	size_t len = lists->len + steps->len;
	ZSTD_inBuffer first = { lists->data, lists->len },
		      second = { steps->data, steps->len };
	ZSTD_outBuffer out = { .size = ZSTD_compressBound(len) + 64 };
	ZSTD_CCtx *zstd;
	bool failed;

	if (len > BLOCK_MAX_BYTES)
		return -E2BIG;
	buffer_free(packed);
	out.dst = malloc(out.size);
	zstd = ZSTD_createCCtx();
	failed = !out.dst || !zstd;
	if (!failed) {
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
				       ZSTD_LEVEL);
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
		ZSTD_CCtx_setPledgedSrcSize(zstd, len);
		failed = ZSTD_compressStream2(zstd, &out, &first,
					      ZSTD_e_flush) ||
			 ZSTD_compressStream2(zstd, &out, &second, ZSTD_e_end);
	}
	failed = failed || buffer_append(packed, out.dst, out.pos);
	ZSTD_freeCCtx(zstd);
	free(out.dst);
	return failed ? -ENOMEM : 0;
}

int block_finish(struct block_writer *w, const struct buffer *node_facts,
		 struct buffer *packed)
{
	struct wire_out lists = {};
	size_t listed = w->listed;
	int err = -ENOMEM;

	put_lists(w, node_facts, &lists);
	if (!lists.failed && !w->steps.failed)
		err = compress_parts(&lists.bytes, &w->steps.bytes, packed);
	buffer_free(&lists.bytes);
	block_writer_free(w);
	w->listed = listed;
	return err;
}

void block_writer_free(struct block_writer *w)
{
	array_for_each(cg, w->cgroup, w->nr_cgroups) {
		buffer_free(&cg->facts);
		free(cg->name);
	}
	free(w->cgroup);
	name_map_clear(&w->by_text, free);
	buffer_free(&w->texts.bytes);
	buffer_free(&w->steps.bytes);
	buffer_free(&w->rows.bytes);
	buffer_free(&w->row.bytes);
	*w = (struct block_writer){};
}

/* It points into the block, and so is not to be freed. */
static struct buffer get_facts(struct wire_in *in)
{
	struct wire_in part = wire_get_part(in);

	return (struct buffer){ (char *)part.at, part.left };
}

static int get_cgroups(struct block *b, struct wire_in *in)
{
	b->nr_cgroups = 0;
	for (size_t nr = wire_get(in); nr-- && !in->bad;) {
		struct block_cgroup cg = { (char *)wire_get_text(in) };
		uint64_t flags = wire_get(in);

		cg.born = flags & CGROUP_BORN;
		cg.gone = flags & CGROUP_GONE;
		cg.first_step = wire_get(in);
		cg.end_step = wire_get(in);
		cg.facts = get_facts(in);
		if (!*cg.name || strlen(cg.name) >= PATH_MAX)
			return -EBADMSG;
		if (array_push(b->cgroup, b->nr_cgroups, b->cgroup_cap, cg))
			return -ENOMEM;
	}
	return 0;
}

int block_parse(struct block *b)
{
	struct wire_in in = { b->raw.data, b->raw.len }, texts;
	int err;

	b->nr_cats = (int)wire_get_upto(&in, CAT_MAX);
	array_for_each(cat, b->cat, b->nr_cats) {
		const char *name = wire_get_text(&in);

		*cat = *name ? category_add(name) : -EBADMSG;
		if (*cat < 0)
			return -EBADMSG;
	}
	b->node_facts = get_facts(&in);
	err = get_cgroups(b, &in);
	texts = wire_get_part(&in);
	for (b->nr_texts = 0; !err && texts.left;)
		err = array_push(b->text, b->nr_texts, b->text_cap,
				 wire_get_text(&texts));
	b->steps = in;
	b->rows = (struct wire_in){};
	b->step = SIZE_MAX;
	b->from_ns = 0;
	b->step_ns = 0;
	return err ?: (texts.bad ? -EBADMSG : 0);
}

int block_unpack(struct block *b, const void *packed, size_t len)
{
	uint64_t size = ZSTD_getFrameContentSize(packed, len);

	if (!size || size > BLOCK_MAX_BYTES)
		return -EBADMSG;
	if (array_reserve(b->raw.data, b->raw.cap, size))
		return -ENOMEM;
	b->raw.len = size;
	if (ZSTD_decompress(b->raw.data, size, packed, len) != size)
		return -EBADMSG;
	return block_parse(b);
}

bool block_next_step(struct block *b)
{
	if (!b->steps.left || block_is_bad(b))
		return false;
	b->step++;
	b->from_ns += b->step_ns;
	b->step_ns = wire_get_upto(&b->steps, BLOCK_MAX_NS - b->from_ns);
	b->rows = wire_get_part(&b->steps);
	return !b->steps.bad;
}

struct block_cgroup *block_next_row(struct block *b)
{
	size_t place;

	if (!b->rows.left)
		return NULL;
	place = wire_get(&b->rows);
	b->row = wire_get_part(&b->rows);
	if (place >= b->nr_cgroups)
		wire_refuse(&b->rows);
	return b->rows.bad ? NULL : &b->cgroup[place];
}

void block_free(struct block *b)
{
	buffer_free(&b->raw);
	free(b->cgroup);
	free(b->text);
	*b = (struct block){};
}
