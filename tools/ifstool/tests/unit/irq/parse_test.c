// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "irq/irq.h"
#include "tests/unit/mock_tree.h"

static struct irq_table before, table;
static struct irq_counts counts;

static void parse(struct irq_table *into, const char *text)
{
	ck_assert_int_eq(irq_parse(into, text, strlen(text)), 0);
}

static void since_boot(const char *text)
{
	parse(&table, text);
	ck_assert_int_eq(irq_counts_compute(&counts, NULL, &table, 0), 0);
}

static void between(const char *earlier, const char *later)
{
	parse(&before, earlier);
	parse(&table, later);
	ck_assert_int_eq(
		irq_counts_compute(&counts, &before, &table, NSEC_PER_SEC), 0);
}

TEST(a_count_may_touch_its_label)
{
	since_boot(
		"  CPU0 CPU1\nIPI0:2768808080 2844211768  Rescheduling interrupts\n   ");
	ck_assert_str_eq(table.rows[0].label, "IPI0");
	ck_assert_uint_eq(counts.cpus[0].total, 2768808080);
	ck_assert_uint_eq(counts.total, 5613019848);
}

TEST(s390_counts_one_level)
{
	size_t rows[8];

	since_boot(" CPU0\nEXT: 30\nI/O: 7\nAIO: 5\n 3: 5 PCI-MSI mlx5\n"
		   "CLK: 30 [EXT] Clock Comparator\nDAS: 7 [I/O] DASD\n"
		   "RST: 1 [CPU] CPU Restart\n");
	ck_assert_uint_eq(counts.total, 43);
	ck_assert_uint_eq(irq_counts_rank(&counts, &table, rows, 8), 4);
	ck_assert_str_eq(table.rows[rows[0]].label, "CLK");
}

TEST(an_s390_summary_with_no_details_is_a_source)
{
	size_t rows[8];

	since_boot(" CPU0 CPU1\nEXT: 30 1\nI/O: 70 2\nAIO: 5 0\n");
	ck_assert_uint_eq(counts.total, 108);
	ck_assert_uint_eq(irq_counts_rank(&counts, &table, rows, 8), 3);
	ck_assert_str_eq(table.rows[rows[0]].label, "I/O");
	ck_assert_uint_eq(counts.cpus[0].top[0].count, 70);
	since_boot(" CPU0\nEXT: 30\nI/O: 7\nCLK: 30 [EXT] Clock Comparator\n");
	ck_assert_uint_eq(counts.total, 37);
	ck_assert_uint_eq(irq_counts_rank(&counts, &table, rows, 8), 2);
	ck_assert_str_eq(table.rows[rows[1]].label, "I/O");
}

TEST(a_chip_name_may_start_with_a_digit)
{
	since_boot(
		" CPU0 CPU1\n 17: 3 4 1000000.gpio 5 Edge key\n 18: 1 1 8259 2 Level x\n");
	ck_assert_uint_eq(counts.total, 9);
	ck_assert_str_eq(table.rows[1].name, "8259 2 Level x");
}

TEST(cpu_ids_come_from_the_header)
{
	static const unsigned int ids[] = { 0, 1, 4, 5, 8, 9, 12, 13 };

	since_boot(
		"CPU0 CPU1 CPU4 CPU5 CPU8 CPU9 CPU12 CPU13\nLOC: 1 2 3 4 5 6 7 8 t\n");
	ck_assert_uint_eq(table.nr_cpus, 8);
	ck_assert_mem_eq(table.cpus, ids, sizeof(ids));
	ck_assert_uint_eq(counts.rows[0].top_cpu, 13);
}

TEST(err_and_mis_belong_to_no_cpu)
{
	since_boot(
		"CPU0 CPU1\nLOC: 1 2 timer\nERR: 50\nMIS: 60\nFIQ: usb_fiq\n");
	ck_assert_uint_eq(counts.cpus[0].total, 1);
	ck_assert_uint_eq(counts.total, 3);
	ck_assert_uint_eq(counts.rows[2].total, 60);
	since_boot("CPU0\nLOC: 1 timer\nErr: 50\nMIS: 60\n");
	ck_assert_uint_eq(counts.total, 1);
	ck_assert_uint_eq(counts.cpus[0].active_sources, 1);
}

TEST(a_newer_kernels_err_is_per_cpu)
{
	since_boot("CPU0 CPU1\nERR: 2 3 PIC/APIC error interrupts\n");
	ck_assert_uint_eq(counts.cpus[1].total, 3);
}

TEST(each_cell_wraps_by_itself)
{
	between("CPU0 CPU1\n9: 4294967290 10 a\nLOC: 4294967295 7 t\n",
		"CPU0 CPU1\n9: 4 15 a\nLOC: 0 7 t\n");
	ck_assert_uint_eq(counts.cpus[0].total, 11);
	ck_assert_uint_eq(counts.cpus[1].total, 5);
	ck_assert_uint_eq(counts.cpus[1].active_sources, 1);
}

TEST(columns_follow_hotplug)
{
	between("CPU0 CPU1 CPU2\nLOC: 10 2000 30 t\n",
		"CPU0 CPU2 CPU3\nLOC: 11 35 9000 t\n");
	ck_assert_uint_eq(counts.cpus[1].total, 5);
	ck_assert(!counts.cpus[2].known);
	ck_assert_uint_eq(counts.total, 6);
}

TEST(rows_are_matched_by_label_and_name)
{
	between("CPU0\n5: 900 old\nLOC: 10 for timer\nLOC: 500 for others\n",
		"CPU0\n4: 77 new\n5: 3 other\nLOC: 502 for others\nLOC: 11 for timer\n");
	ck_assert_uint_eq(counts.total, 3);
	ck_assert_uint_eq(counts.new_rows, 2);
}

TEST(an_irq_that_restarts_is_not_a_wrap)
{
	between("CPU0\n5: 900000 eth0\n", "CPU0\n5: 12 eth0\n");
	ck_assert_uint_eq(counts.total, 12);
	ck_assert_uint_eq(counts.restarted_rows, 1);
}

TEST(damaged_tables_are_refused)
{
	static const char *const texts[] = {
		"",
		"LOC: 1\n",
		"CPU1 CPU0\n",
		"CPU0 CPU1\n7: 1 name\n",
		"CPU0\n7: 4294967296 x\n",
		"CPU0\nno colon\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		ck_assert_int_eq(irq_parse(&table, texts[i], strlen(texts[i])),
				 -EBADMSG);
	ck_assert_int_eq(irq_parse(&table, "CPU16384", 8), -E2BIG);
}

enum {
	ROWS = 60,
	MAX_CPUS = 300
};

/* As the kernel prints it, mostly zeros, and longer than the reader's buffer. */
static void write_table(uint32_t cells[ROWS][MAX_CPUS], size_t cpus)
{
	FILE *file = fopen(sysroot_path(IRQ_FILE_HARD).s, "w");

	for (size_t cpu = 0; cpu < cpus; cpu++)
		fprintf(file, "    CPU%-4zu", cpu);
	for (int row = 0; row < ROWS; row++) {
		fprintf(file, "\nR%02d:", row);
		for (size_t cpu = 0; cpu < cpus; cpu++)
			fprintf(file, " %10u", cells[row][cpu]);
		fputs("          0 starts like a cell", file);
	}
	fclose(file);
}

TEST(random_tables_give_the_injected_counts)
{
	static uint32_t cells[ROWS][MAX_CPUS];
	struct host *host = tree_open();

	tree_write(IRQ_FILE_HARD, "%s", "");
	for (uint64_t seed = 1, round = 0; round < 12; round++) {
		struct irq_reader reader = { IRQ_FILE_HARD };
		size_t cpus = 1 + unit_random(&seed) % MAX_CPUS;
		uint64_t added[MAX_CPUS] = {};

		write_table(cells, cpus);
		ck_assert_int_eq(irq_reader_read(&reader, NULL), 0);
		for (size_t n = 0; n < 2 * cpus; n++) {
			size_t cpu = unit_random(&seed) % cpus;
			uint32_t count = (uint32_t)unit_random(&seed) >> 2;

			cells[unit_random(&seed) % ROWS][cpu] += count;
			added[cpu] += count;
		}
		write_table(cells, cpus);
		ck_assert_int_eq(irq_reader_read(&reader, NULL), 0);
		for (size_t cpu = 0; cpu < cpus; cpu++)
			ck_assert_uint_eq(reader.counts.cpus[cpu].total,
					  added[cpu]);
		irq_reader_free(&reader);
	}
	tree_close(host);
}

static uint64_t sampled(struct irq_series *series, const char *name)
{
	struct snapshot reading = {};
	const struct extra *extra;
	uint64_t count;

	ck_assert_int_eq(irq_series_sample(series, &reading), 0);
	extra = snapshot_match_extra(&reading,
				     &(struct extra){ (char *)EXTRA_INTERRUPTS,
						      (char *)name },
				     &(size_t){ 0 });
	count = extra ? extra->count : UINT64_MAX;
	snapshot_free(&reading);
	return count;
}

TEST(a_captures_counters_never_fall)
{
	struct irq_series series = { EXTRA_INTERRUPTS, { IRQ_FILE_HARD } };
	struct host *host = tree_open();

	tree_write(IRQ_FILE_HARD,
		   "CPU3\n9: 4294967290 PCI-MSI 1-edge eth0\n8: 0 x\n");
	ck_assert_uint_eq(sampled(&series, "total"), 0);
	tree_write(IRQ_FILE_HARD, "CPU3\n9: 4 PCI-MSI 1-edge eth0\n8: 0 x\n");
	series.due_ns = UINT64_MAX;
	ck_assert_uint_eq(sampled(&series, "total"),
			  0); /* too soon to read again */
	series.due_ns = 0;
	ck_assert_uint_eq(sampled(&series, "cpu3"), 10);
	ck_assert_uint_eq(sampled(&series, "source:9 eth0"), 10);
	ck_assert_uint_eq(sampled(&series, "source:8 x"), UINT64_MAX);
	irq_series_free(&series);
	tree_close(host);
}
