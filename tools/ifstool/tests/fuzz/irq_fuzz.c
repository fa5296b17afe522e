// SPDX-License-Identifier: GPL-2.0-only
/* Two readings of /proc/interrupts, parted by a form feed. */
#include <assert.h>
#include <string.h>

#include "irq/irq.h"
#include "tests/fuzz/fuzz.h"

static void check(const struct irq_table *before, const struct irq_table *now)
{
	struct irq_counts counts = {};
	size_t rows[3], nr;
	uint64_t sum = 0;

	assert(!irq_counts_compute(&counts, before, now, 1000000000));
	for (size_t i = 0; i < now->nr_cpus; i++)
		sum += counts.cpus[i].total;
	assert(sum == counts.total);
	nr = irq_counts_rank(&counts, now, rows, 3);
	for (size_t i = 0; i < nr; i++) {
		assert(!i || counts.rows[rows[i - 1]].total >=
				     counts.rows[rows[i]].total);
		irq_row_title(&now->rows[rows[i]]);
	}
	irq_counts_free(&counts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data, *cut = memchr(text, '\f', size);
	size_t first = cut ? (size_t)(cut - text) : size;
	struct irq_table before = {}, now = {};

	if (!irq_parse(&before, text, first)) {
		check(NULL, &before);
		if (cut && !irq_parse(&now, cut + 1, size - first - 1))
			check(&before, &now);
	}
	irq_table_free(&before);
	irq_table_free(&now);
	return 0;
}
