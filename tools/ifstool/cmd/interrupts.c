// SPDX-License-Identifier: GPL-2.0-only
/* ifstool interrupts: interrupt and softirq activity per CPU. */

#include "cmd/command.h"
#include "irq/irq.h"
#include "util/ticker.h"

struct interrupts_config {
	uint64_t interval_ns, duration_ns, count, top;
	bool once, json;
};

struct interrupts_session {
	const struct interrupts_config *config;
	struct irq_reader hard, soft;
	struct reason *why;
	bool soft_read, soft_warned;
	uint64_t start_ns, frames;
};

static const char *opt_irq_interval(const char *text, void *field)
{
	if (opt_interval(text, field) ||
	    *(uint64_t *)field < IRQ_MIN_INTERVAL_NS)
		return "a time of at least 20ms: more than 50 reads a second would disturb the host";
	return NULL;
}

#define AT(member) offsetof(struct interrupts_config, member)

static const struct opt options[] = {
	{ 0, "once", NULL, opt_flag, AT(once),
	  "print the counts since boot, and exit" },
	{ 'i', "interval", "SEC", opt_irq_interval, AT(interval_ns),
	  "time between reads (default 1, at least 20ms)" },
	{ 'd', "duration", "SEC", opt_time, AT(duration_ns),
	  "how long to run (default: until stopped)" },
	{ 'n', "count", "N", opt_count, AT(count), "stop after N windows" },
	{ 0, "top", "N", opt_u64, AT(top),
	  "list the N busiest sources (default 10)" },
	{ 0, "json", NULL, opt_flag, AT(json), "one JSON object a window" },
	{},
};

/* Interrupts are worth showing without softirqs, but not the reverse. */
static int read_both(struct interrupts_session *s)
{
	struct reason why;

	if (irq_reader_read(&s->hard, s->why))
		return -EIO;
	s->soft_read = !irq_reader_read(&s->soft, &why);
	if (!s->soft_read && !s->soft_warned)
		msg_warn("no softirqs: %s", why.text);
	s->soft_warned |= !s->soft_read;
	return 0;
}

static struct irq_view view_of(const struct irq_reader *reader)
{
	return (struct irq_view){ &reader->table, &reader->counts,
				  reader->window_ns, reader->cost };
}

static int print_frame(struct interrupts_session *s)
{
	struct irq_frame frame = {
		.hard = view_of(&s->hard),
		.seconds = (double)(s->hard.read_ns - s->start_ns) / 1e9,
		.max_sources = s->config->top,
	};
	int err;

	if (s->soft_read && !s->soft.window_ns == !s->hard.window_ns)
		frame.soft = view_of(&s->soft);
	if (s->frames++ && !s->config->json)
		putchar('\n');
	err = s->config->json ? interrupts_print_json(&frame, stdout) :
				interrupts_print_text(&frame, stdout);

	return err ?: fflush(stdout);
}

static int on_event(void *ctx, enum ticker_event event)
{
	struct interrupts_session *s = ctx;

	if (event == TICKER_SIGNAL)
		return 0;
	return read_both(s) ?: print_frame(s) ?: s->frames == s->config->count;
}

static int run_interrupts(void *arg, int argc, char **argv, struct reason *why)
{
	struct interrupts_session s = {
		arg, { IRQ_FILE_HARD }, { IRQ_FILE_SOFT }, why
	};
	const struct interrupts_config *config = arg;
	struct ticker ticker = {};
	int err = config->once ? 0 :
				 ticker_open(&ticker, config->interval_ns,
					     config->duration_ns, why);

	s.start_ns = ticker.start_ns;
	err = err ?: read_both(&s);
	err = err   ?:
		      (config->once ? print_frame(&s) :
				      ticker_run(&ticker, on_event, &s, why));
	if (ticker.missed)
		msg_warn(
			"%" PRIu64
			" reads were skipped as the last was late; the next window covers them",
			ticker.missed);
	ticker_close(&ticker);
	irq_reader_free(&s.hard);
	irq_reader_free(&s.soft);
	return err < 0 ? err : STATUS_DONE;
}

static const struct interrupts_config defaults = { .interval_ns = NSEC_PER_SEC,
						   .top = 10 };

static struct command interrupts = {
	.name = "interrupts",
	.summary =
		"Show interrupts and softirqs per CPU, and their busiest sources",
	.details = "Examples:\n"
		   "  ifstool interrupts -i 100ms -d 5\n"
		   "  ifstool interrupts --once --json\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(defaults),
	.run = run_interrupts,
};
COMMAND(interrupts);
