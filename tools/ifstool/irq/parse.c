// SPDX-License-Identifier: GPL-2.0-only
#include "irq/irq.h"

/* How the kernel prints 0, which on a large machine is 99% of the cells. */
#define ZERO "          0"
#define ZERO_LEN (sizeof(ZERO) - 1)
#define ZERO_RUN ZERO ZERO ZERO ZERO ZERO ZERO ZERO ZERO " "
#define ZERO_RUN_CELLS 8

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static const char *skip_blanks(const char *p, const char *end)
{
	while (p < end && is_blank(*p))
		p++;
	return p;
}

/* One whole word of digits that fits 32 bits; returns its end, or NULL. */
static const char *take_number(const char *p, const char *end, uint32_t *value)
{
	const char *start = p;
	uint64_t n = 0;

	for (; p < end && *p >= '0' && *p <= '9' && n <= UINT32_MAX; p++)
		n = n * 10 + (uint64_t)(*p - '0');
	if (p == start || n > UINT32_MAX || (p < end && !is_blank(*p)))
		return NULL;
	*value = (uint32_t)n;
	return p;
}

static int parse_header(struct irq_table *t, const char *p, const char *end)
{
	for (; p < end; p = skip_blanks(p, end)) {
		uint32_t id;

		if (end - p < 3 || memcmp(p, "CPU", 3) != 0)
			return -EBADMSG;
		p = take_number(p + 3, end, &id);
		if (!p || (t->nr_cpus && id <= t->cpus[t->nr_cpus - 1]))
			return -EBADMSG;
		if (id >= IRQ_MAX_CPUS)
			return -E2BIG;
		if (array_reserve(t->cpus, t->max_cpus, t->nr_cpus + 1))
			return -ENOMEM;
		t->cpus[t->nr_cpus++] = id;
	}
	return 0;
}

/*
 * Takes at most @max counts, since the description may itself start with a
 * digit.
 */
static size_t take_cells(const char **text, const char *end, uint32_t *cells,
			 size_t max)
{
	const char *p = *text;
	size_t n = 0, next_run = 0;

	memset(cells, 0, max * sizeof(*cells));
	while (n < max) {
		const char *after;

		if (n >= next_run && max - n >= ZERO_RUN_CELLS &&
		    (size_t)(end - p) >= sizeof(ZERO_RUN) - 1) {
			if (!memcmp(p, ZERO_RUN, sizeof(ZERO_RUN) - 1)) {
				p += ZERO_RUN_CELLS * ZERO_LEN;
				n += ZERO_RUN_CELLS;
				continue;
			}
			next_run = n + ZERO_RUN_CELLS;
		}
		after = take_number(skip_blanks(p, end), end, &cells[n]);
		if (!after)
			break;
		p = after;
		n++;
	}
	*text = p;
	return n;
}

static void copy_words(char *dst, size_t size, const char *p, const char *end)
{
	size_t len = 0;

	for (p = skip_blanks(p, end); p < end && len + 1 < size; len++) {
		if (is_blank(*p)) {
			p = skip_blanks(p, end);
			if (p == end)
				break;
			dst[len] = ' ';
		} else {
			dst[len] = *p++;
		}
	}
	dst[len] = '\0';
}

/*
 * With one CPU these have the shape of any other row; newer kernels count them
 * per CPU.
 */
static bool is_global(const struct irq_row *row, size_t nr_counts)
{
	return nr_counts == 1 && !row->name[0] &&
	       (!strcasecmp(row->label, "ERR") || !strcmp(row->label, "MIS"));
}

static int reserve_row(struct irq_table *t)
{
	size_t rows = t->nr_rows + 1;

	if (rows > IRQ_MAX_ROWS || rows > IRQ_MAX_CELLS / t->nr_cpus)
		return -E2BIG;
	if (array_reserve(t->rows, t->max_rows, rows))
		return -ENOMEM;
	return array_reserve(t->cells, t->max_cells, rows * t->nr_cpus);
}

static int parse_row(struct irq_table *t, const char *p, const char *end)
{
	const char *colon = memchr(p, ':', (size_t)(end - p));
	int err = colon ? reserve_row(t) : -EBADMSG;
	struct irq_row *row;
	size_t n;

	if (err)
		return err;
	row = &t->rows[t->nr_rows];
	copy_words(row->label, sizeof(row->label), p, colon);
	p = colon + 1;
	n = take_cells(&p, end, irq_table_cells(t, t->nr_rows), t->nr_cpus);
	copy_words(row->name, sizeof(row->name), p, end);
	row->kind = is_global(row, n) ? IRQ_ROW_GLOBAL : IRQ_ROW_PLAIN;
	if (!n && !strcmp(row->label, "FIQ"))
		return 0; /* arm lists its owners, and no count */
	/* powerpc's BAD, like ERR, is a single number. */
	if (n == 1 && t->nr_cpus > 1 && !row->name[0] && row->label[0] > '9')
		row->kind = IRQ_ROW_GLOBAL;
	if (row->kind != IRQ_ROW_GLOBAL && n != t->nr_cpus)
		return -EBADMSG;
	t->nr_rows++;
	return 0;
}

void irq_parse_begin(struct irq_table *table)
{
	table->nr_cpus = 0;
	table->nr_rows = 0;
}

int irq_parse_lines(struct irq_table *table, const char *text, size_t len)
{
	const char *limit = text + len;
	int err = 0;

	while (!err && text < limit) {
		const char *end = memchr(text, '\n', (size_t)(limit - text)) ?:
					  limit;

		text = skip_blanks(text, end);
		if (text < end)
			err = table->nr_cpus ? parse_row(table, text, end) :
					       parse_header(table, text, end);
		text = end + (end < limit);
	}
	return err;
}

/* With no row to break it down, a summary is itself the source. */
static void mark_summary(struct irq_table *t, struct irq_row *summary)
{
	/*
	 * PCI interrupts, the only numbered ones on s390, arrive as adapter
	 * interrupts.
	 */
	bool covers_numbered = !strcmp(summary->label, "AIO");

	for (struct irq_row *row = t->rows; row < t->rows + t->nr_rows; row++) {
		bool tagged = row->name[0] == '[' &&
			      !strncmp(row->name + 1, summary->label, 3);
		bool numbered = row->label[0] >= '0' && row->label[0] <= '9';

		if (row->kind == IRQ_ROW_PLAIN &&
		    (tagged || (numbered && covers_numbered))) {
			row->kind = IRQ_ROW_DETAIL;
			summary->kind = IRQ_ROW_SUMMARY;
		}
	}
}

int irq_parse_end(struct irq_table *table)
{
	static const char *const summaries[] = { "EXT", "I/O", "AIO" };

	for (size_t s = 0; s < sizeof(summaries) / sizeof(*summaries); s++) {
		array_for_each(row, table->rows, table->nr_rows) {
			if (row->kind == IRQ_ROW_PLAIN && !row->name[0] &&
			    !strcmp(row->label, summaries[s])) {
				mark_summary(table, row);
				break;
			}
		}
	}
	return table->nr_cpus ? 0 : -EBADMSG;
}

int irq_parse(struct irq_table *table, const char *text, size_t len)
{
	irq_parse_begin(table);
	return irq_parse_lines(table, text, len) ?: irq_parse_end(table);
}
