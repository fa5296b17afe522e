// SPDX-License-Identifier: GPL-2.0-only
/* Raw trace records through decoding and pairing, and a buffer's statistics. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "jitter/trace.h"
#include "tests/fuzz/fuzz.h"
#include "tests/helpers/jitter_sink.h"

static const struct trace_layout layouts[] = {
	{ 0, IRQ_EVENT_HARD_ENTRY, JITTER_LINE, 2, 0, 6 },
	{ 1, IRQ_EVENT_HARD_EXIT, JITTER_LINE, 2, 6 },
	{ 2, IRQ_EVENT_SOFT_RAISE, JITTER_SOFT, 2 },
	{ 3, IRQ_EVENT_SOFT_ENTRY, JITTER_SOFT, 2 },
	{ 4, IRQ_EVENT_SOFT_EXIT, JITTER_SOFT, 2 },
	{ 5, IRQ_EVENT_NAPI, JITTER_DEVICE, 2, 6, 10 },
	{ 6, IRQ_EVENT_HARD_ENTRY, JITTER_VECTOR, 2, 0, 0, "timer" },
	{ 7, IRQ_EVENT_HARD_EXIT, JITTER_VECTOR, 2 },
};

/* Each record follows a byte of its size and one of the time since the last. */
static uint64_t replay(struct irq_pairer *pairer, const uint8_t *data,
		       size_t size)
{
	uint64_t now_ns = 0;

	for (size_t at = 0; at + 2 <= size; at += 2 + data[at]) {
		struct irq_event event;

		trace_record_decode(layouts, ARRAY_SIZE(layouts), data + at + 2,
				    min_u64(data[at], size - at - 2), &event);
		assert(!event.name[sizeof(event.name) - 1]);
		now_ns += data[at + 1];
		event.ns = now_ns;
		event.after_loss = data[at + 1] == 255;
		irq_pair(pairer, &event);
	}
	return now_ns;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	uint64_t elapsed_ns, busy_ns = 0, lost;
	struct jitter_run run;

	trace_stats_lost(text, &lost);
	free(text);

	quiet_run_init(&run, JITTER_IRQ);
	elapsed_ns = replay(&(struct irq_pairer){ .run = &run }, data, size);
	for (size_t i = 0; i < run.nr_series; i++) {
		enum jitter_metric metric = run.series[i]->key.metric;

		if (metric != JITTER_WAIT && metric != JITTER_NAPI)
			busy_ns += run.series[i]->window.stats.sum;
	}
	/* Whatever the order of events, no time is counted twice. */
	assert(busy_ns <= elapsed_ns);
	jitter_run_free(&run);
	return 0;
}
