// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as an unpacked block. What merges must read back. */
#include <assert.h>

#include "history/block.h"
#include "tests/fuzz/fuzz.h"

static void describe(const struct block *b)
{
	struct meta meta __cleanup(meta_free) = {};

	facts_unpack(&b->node_facts, NULL, &meta);
	array_for_each(cg, b->cgroup, b->nr_cgroups) {
		facts_container(&cg->facts);
		facts_unpack(&cg->facts, cg->name, &meta);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct merger merger = {};
	struct block b = {};
	DEFINE_BUFFER(packed);

	category_forget();
	buffer_append(&b.raw, data, size);
	if (!block_parse(&b)) {
		describe(&b);
		if (!merger_add(&merger, &b) &&
		    !merger_finish(&merger, 1, &packed))
			assert(!block_unpack(&b, packed.data, packed.len));
	}
	merger_free(&merger);
	block_free(&b);
	return 0;
}
