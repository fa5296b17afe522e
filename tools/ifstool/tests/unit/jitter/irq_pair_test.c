// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "jitter/trace.h"
#include "tests/helpers/jitter_sink.h"
#include "tests/unit/unit.h"

#define NET_RX 3
#define TASKLET 6

static struct jitter_run run;
static struct irq_pairer cpus[4];

static void start(void)
{
	jitter_run_free(&run);
	quiet_run_init(&run, JITTER_IRQ);
	for (int cpu = 0; cpu < 4; cpu++)
		cpus[cpu] = (struct irq_pairer){ .run = &run, .cpu = cpu };
}

static void feed(int cpu, struct irq_event event)
{
	ck_assert_int_eq(irq_pair(&cpus[cpu], &event), 0);
}

static void soft(int cpu, uint64_t ns, enum irq_event_type type, int vector)
{
	feed(cpu, (struct irq_event){ ns, type, JITTER_SOFT, vector });
}

static void handler(uint64_t from_ns, uint64_t to_ns, int irq, const char *name,
		    int handled)
{
	struct irq_event entry = { from_ns, IRQ_EVENT_HARD_ENTRY, JITTER_LINE,
				   irq };

	snprintf(entry.name, sizeof(entry.name), "%s", name);
	feed(0, entry);
	feed(0, (struct irq_event){ to_ns, IRQ_EVENT_HARD_EXIT, JITTER_LINE,
				    irq, handled });
}

static const struct jitter_population *found(enum jitter_metric metric, int cpu,
					     const char *name)
{
	static const struct jitter_population none;

	for (size_t i = 0; i < run.nr_series; i++) {
		const struct jitter_key *key = &run.series[i]->key;

		if (key->metric == metric && key->cpu == cpu &&
		    !strcmp(key->name, name))
			return &run.series[i]->window;
	}
	return &none;
}

TEST(idle_tasks_of_two_cpus_do_not_share_a_start_time)
{
	start();
	soft(0, 106421020000, IRQ_EVENT_SOFT_ENTRY, TASKLET);
	soft(3, 106421050000, IRQ_EVENT_SOFT_ENTRY, TASKLET);
	soft(3, 106421055000, IRQ_EVENT_SOFT_EXIT, TASKLET);
	soft(0, 106421083000, IRQ_EVENT_SOFT_EXIT, TASKLET);
	ck_assert_uint_eq(found(JITTER_SOFTIRQ, 0, "TASKLET")->stats.sum,
			  63000);
	ck_assert_uint_eq(found(JITTER_SOFTIRQ, 3, "TASKLET")->stats.sum, 5000);
}

TEST(a_shared_line_counts_each_interrupt_once)
{
	start();
	for (uint64_t i = 0; i < 2103; i++) {
		handler(100 * i, 100 * i + 10, 13, "DDOMAIN ISR", i < 3);
		handler(100 * i + 10, 100 * i + 30, 13, "gdma", i >= 3);
	}
	ck_assert_uint_eq(found(JITTER_HARDIRQ, 0, "DDOMAIN ISR")->stats.count,
			  3);
	ck_assert_uint_eq(found(JITTER_HARDIRQ, 0, "gdma")->stats.count, 2100);
	ck_assert_uint_eq(found(JITTER_UNHANDLED, 0, "DDOMAIN ISR")->stats.sum,
			  21000);
	ck_assert_uint_eq(jitter_span_pair_gaps(&run.window), 0);
}

TEST(nested_time_is_counted_once)
{
	start();
	soft(0, 1000, IRQ_EVENT_SOFT_ENTRY, NET_RX);
	feed(0, (struct irq_event){ 1100, IRQ_EVENT_HARD_ENTRY, JITTER_VECTOR,
				    246, 0, "irq_work" });
	handler(1110, 1410, 24, "eth0", 1);
	feed(0, (struct irq_event){ 1450, IRQ_EVENT_HARD_EXIT, JITTER_VECTOR,
				    246 });
	handler(1500, 1507, 25, "idle", 0);
	soft(0, 2000, IRQ_EVENT_SOFT_EXIT, NET_RX);
	ck_assert_uint_eq(found(JITTER_HARDIRQ, 0, "eth0")->stats.sum, 300);
	ck_assert_uint_eq(found(JITTER_HARDIRQ, 0, "irq_work")->stats.sum, 50);
	ck_assert_uint_eq(found(JITTER_SOFTIRQ, 0, "NET_RX")->stats.sum,
			  1000 - 350 - 7);
}

TEST(a_wait_counts_from_the_first_raise_not_yet_served)
{
	const struct jitter_stats *wait;

	start();
	soft(0, 100, IRQ_EVENT_SOFT_RAISE, NET_RX);
	soft(0, 200, IRQ_EVENT_SOFT_RAISE, NET_RX);
	soft(0, 600, IRQ_EVENT_SOFT_ENTRY, NET_RX);
	soft(0, 650, IRQ_EVENT_SOFT_RAISE, NET_RX);
	soft(0, 700, IRQ_EVENT_SOFT_EXIT, NET_RX);
	soft(0, 720, IRQ_EVENT_SOFT_ENTRY, NET_RX);
	wait = &found(JITTER_WAIT, 0, "NET_RX")->stats;
	ck_assert(wait->count == 2 && wait->max == 500 && wait->min == 70);
}

TEST(each_pairing_gap_has_its_count_and_is_no_loss)
{
	start();
	feed(0,
	     (struct irq_event){ 10, IRQ_EVENT_HARD_EXIT, JITTER_LINE, 9, 1 });
	feed(0, (struct irq_event){ 20, IRQ_EVENT_HARD_ENTRY, JITTER_LINE, 9 });
	handler(30, 35, 9, "acpi", 1);
	soft(0, 40, IRQ_EVENT_SOFT_EXIT, NET_RX);
	soft(0, 45, IRQ_EVENT_SOFT_RAISE, TASKLET);
	soft(0, 50, IRQ_EVENT_SOFT_ENTRY, TASKLET);
	soft(0, 60, IRQ_EVENT_SOFT_ENTRY, NET_RX);
	soft(0, 70, IRQ_EVENT_SOFT_EXIT, NET_RX);
	for (int i = JITTER_FIRST_PAIR_GAP; i <= JITTER_LAST_PAIR_GAP; i++)
		ck_assert_msg(run.window.counts[i] == 1, "%s",
			      jitter_count_names[i]);
	ck_assert_uint_eq(found(JITTER_HARDIRQ, 0, "acpi")->stats.sum, 5);
	ck_assert_uint_eq(found(JITTER_SOFTIRQ, 0, "NET_RX")->stats.sum, 10);
	ck_assert_uint_eq(run.window.flaws, 0);
}

TEST(no_pair_spans_a_loss)
{
	start();
	soft(0, 50, IRQ_EVENT_SOFT_ENTRY, NET_RX);
	feed(0, (struct irq_event){ 9000000, IRQ_EVENT_SOFT_EXIT, JITTER_SOFT,
				    NET_RX, .after_loss = true });
	ck_assert_uint_eq(run.window.observations, 0);
	ck_assert_uint_eq(run.window.counts[JITTER_BUFFER_MARKERS], 1);
	ck_assert_uint_eq(run.window.flaws, 1U << JITTER_BUFFER_LOSS);
}

TEST(a_late_sample_joins_no_window)
{
	start();
	jitter_window_close(&run, 1000);
	handler(900, 999, 9, "acpi", 1);
	handler(999, 1000, 9, "acpi", 1);
	jitter_window_close(&run, 2000);
	ck_assert_uint_eq(run.total.counts[JITTER_LATE], 1);
	ck_assert_uint_eq(run.total.observations, 1);
	ck_assert_int_eq(jitter_run_status(&run), 3);
}

TEST(events_before_the_start_only_open_pairs)
{
	start();
	run.start_ns = 1000;
	soft(0, 10, IRQ_EVENT_SOFT_EXIT, NET_RX);
	handler(20, 30, 9, "acpi", 1);
	handler(990, 1020, 9, "acpi", 1);
	ck_assert_uint_eq(found(JITTER_HARDIRQ, 0, "acpi")->stats.sum, 30);
	ck_assert(!jitter_span_pair_gaps(&run.window) && !run.window.flaws);
}

TEST(only_a_positive_budget_can_be_reached)
{
	static const int polls[][2] = {
		{ 64, 64 }, { 65, 64 }, { 3, 64 }, { 0, 0 }, { 5, 0 }
	};
	const struct jitter_population *eth0;

	start();
	for (size_t i = 0; i < ARRAY_SIZE(polls); i++)
		feed(1, (struct irq_event){ 5, IRQ_EVENT_NAPI, JITTER_DEVICE,
					    polls[i][0], polls[i][1], "eth0" });
	eth0 = found(JITTER_NAPI, 1, "eth0");
	ck_assert(eth0->stats.count == 5 && eth0->stats.sum == 137);
	ck_assert(eth0->budget.max == 64 && eth0->budget.at == 1 &&
		  eth0->budget.over == 1);
}

TEST(sources_past_the_limit_are_counted)
{
	start();
	for (int irq = 0; irq < JITTER_MAX_SERIES + 2; irq++)
		handler(1, 2, irq, "many", 1);
	ck_assert_uint_eq(run.window.counts[JITTER_SERIES_DROPPED], 2);
	ck_assert_uint_eq(run.window.flaws, 1U << JITTER_UNREADABLE);
}

TEST(a_record_is_decoded_only_within_its_size)
{
	static const struct trace_layout layout = {
		0x0101, IRQ_EVENT_HARD_ENTRY, JITTER_LINE, 8, 0, 12
	};
	struct {
		uint32_t id, pid, irq, place;
		char name[8];
	} record = { 0x01010101, 0, 13, 8 << 16 | 16, "a [b] c" };
	struct irq_event event;

	trace_record_decode(&layout, 1, &record, sizeof(record), &event);
	ck_assert(event.type == IRQ_EVENT_HARD_ENTRY && event.number == 13);
	ck_assert_str_eq(event.name, "a [b] c");
	for (size_t size = 0; size < sizeof(record); size++) {
		trace_record_decode(&layout, 1, &record, size, &event);
		ck_assert_int_eq(event.type, IRQ_EVENT_UNREADABLE);
	}
}

TEST(the_three_kinds_of_buffer_loss_add_up)
{
	uint64_t lost;

	ck_assert_int_eq(
		trace_stats_lost(
			"entries: 9\noverrun: 100\ncommit overrun: 20\nbytes: 8\ndropped events: 3\nread events: 7\n",
			&lost),
		0);
	ck_assert_uint_eq(lost, 123);
	ck_assert_int_eq(trace_stats_lost("entries: 9\n", &lost), -EBADMSG);
}
