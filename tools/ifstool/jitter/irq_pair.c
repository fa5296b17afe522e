// SPDX-License-Identifier: GPL-2.0-only

#include "jitter/trace.h"

void irq_pair_forget(struct irq_pairer *p)
{
	*p = (struct irq_pairer){ .run = p->run, .cpu = p->cpu };
}

static int count(struct irq_pairer *p, const struct irq_event *event,
		 enum jitter_count what, uint64_t times)
{
	if (event->ns >= p->run->start_ns)
		jitter_run_count(p->run, what, times);
	return 0;
}

static void name_source(struct jitter_key *key, const struct irq_event *source)
{
	key->kind = source->kind;
	if (source->kind != JITTER_DEVICE)
		key->number = source->number;
	if (source->kind != JITTER_SOFT)
		memcpy(key->name, source->name, sizeof(key->name));
	else if (softirq_name(source->number))
		stpcpy(key->name, softirq_name(source->number));
	else
		snprintf(key->name, sizeof(key->name), "softirq%d",
			 source->number);
}

/* The times of @sample are on CLOCK_MONOTONIC. */
static int observe(struct irq_pairer *p, enum jitter_metric metric,
		   const struct irq_event *source, struct jitter_sample sample)
{
	struct jitter_run *run = p->run;
	struct jitter_series *series;
	struct jitter_key key;
	int err;

	if (sample.end_ns < run->start_ns)
		return 0;
	sample.start_ns = sub_or_zero(sample.start_ns, run->start_ns);
	sample.end_ns -= run->start_ns;
	if (sample.end_ns < run->window.start_ns) {
		jitter_run_count(run, JITTER_LATE, 1);
		return 0;
	}
	jitter_key_init(&key, metric, p->cpu);
	name_source(&key, source);
	err = jitter_run_series(run, &key, &series);
	if (err == -E2BIG) {
		jitter_run_count(run, JITTER_SERIES_DROPPED, 1);
		return 0;
	}
	return err ?: jitter_run_sample(run, series, &sample);
}

static struct jitter_sample elapsed(uint64_t start_ns, uint64_t end_ns,
				    uint64_t nested_ns)
{
	return (struct jitter_sample){
		start_ns, end_ns,
		sub_or_zero(sub_or_zero(end_ns, start_ns), nested_ns)
	};
}

/* How many handlers are open up to that of @event's source; 0 if it is not. */
static unsigned int depth_of(const struct irq_pairer *p,
			     const struct irq_event *event)
{
	unsigned int depth = p->depth;

	while (depth && (p->hard[depth - 1].entry.kind != event->kind ||
			 p->hard[depth - 1].entry.number != event->number))
		depth--;
	return depth;
}

/* What an interrupt at this moment would be nested in. */
static struct irq_open *innermost(struct irq_pairer *p)
{
	return p->depth ? &p->hard[p->depth - 1] : &p->soft;
}

/* The handlers above @depth are over, but their exits were not seen. */
static void abandon_hard(struct irq_pairer *p, const struct irq_event *event,
			 unsigned int depth)
{
	count(p, event, JITTER_IRQ_NO_EXIT, p->depth - depth);
	while (p->depth > depth) {
		uint64_t nested_ns = p->hard[--p->depth].nested_ns;

		innermost(p)->nested_ns += nested_ns;
	}
}

static int hard_entry(struct irq_pairer *p, const struct irq_event *event)
{
	unsigned int depth = depth_of(p, event);

	/* A source never interrupts itself. */
	if (depth)
		abandon_hard(p, event, depth - 1);
	else if (p->depth == IRQ_PAIR_DEPTH)
		abandon_hard(p, event, 0);
	p->hard[p->depth++] = (struct irq_open){ .entry = *event };
	return 0;
}

static int hard_exit(struct irq_pairer *p, const struct irq_event *event)
{
	unsigned int depth = depth_of(p, event);
	const struct irq_open *open;

	if (!depth)
		return count(p, event, JITTER_IRQ_NO_ENTRY, 1);
	abandon_hard(p, event, depth);
	open = &p->hard[--p->depth];
	innermost(p)->nested_ns += sub_or_zero(event->ns, open->entry.ns);
	/* Every handler on a shared line runs; the interrupt is that of the one that took it. */
	return observe(p,
		       event->kind == JITTER_LINE && !event->result ?
			       JITTER_UNHANDLED :
			       JITTER_HARDIRQ,
		       &open->entry,
		       elapsed(open->entry.ns, event->ns, open->nested_ns));
}

static int soft_entry(struct irq_pairer *p, const struct irq_event *event)
{
	uint64_t raised_ns = p->raised_ns[event->number];

	abandon_hard(p, event, 0);
	count(p, event, JITTER_SOFT_NO_EXIT, p->in_soft);
	p->soft = (struct irq_open){ .entry = *event };
	p->in_soft = true;
	p->raised_ns[event->number] = 0;
	if (!raised_ns)
		return count(p, event, JITTER_SOFT_NO_RAISE, 1);
	return observe(p, JITTER_WAIT, event, elapsed(raised_ns, event->ns, 0));
}

static int soft_exit(struct irq_pairer *p, const struct irq_event *event)
{
	bool was_open = p->in_soft;

	abandon_hard(p, event, 0);
	p->in_soft = false;
	if (was_open && p->soft.entry.number == event->number)
		return observe(p, JITTER_SOFTIRQ, event,
			       elapsed(p->soft.entry.ns, event->ns,
				       p->soft.nested_ns));
	count(p, event, JITTER_SOFT_NO_EXIT, was_open);
	return count(p, event, JITTER_SOFT_NO_ENTRY, 1);
}

static bool is_sane(const struct irq_event *event)
{
	return event->number >= 0 &&
	       (event->kind != JITTER_SOFT ||
		event->number < IRQ_PAIR_VECTORS) &&
	       (event->kind != JITTER_DEVICE || event->result >= 0);
}

int irq_pair(struct irq_pairer *p, const struct irq_event *event)
{
	if (event->after_loss) {
		jitter_run_count(p->run, JITTER_BUFFER_MARKERS, 1);
		irq_pair_forget(p);
	}
	switch (is_sane(event) ? event->type : IRQ_EVENT_UNREADABLE) {
	case IRQ_EVENT_HARD_ENTRY:
		return hard_entry(p, event);
	case IRQ_EVENT_HARD_EXIT:
		return hard_exit(p, event);
	case IRQ_EVENT_SOFT_RAISE:
		if (!p->raised_ns[event->number])
			p->raised_ns[event->number] = event->ns;
		return 0;
	case IRQ_EVENT_SOFT_ENTRY:
		return soft_entry(p, event);
	case IRQ_EVENT_SOFT_EXIT:
		return soft_exit(p, event);
	case IRQ_EVENT_NAPI:
		return observe(p, JITTER_NAPI, event,
			       (struct jitter_sample){ event->ns, event->ns,
						       event->number,
						       event->result });
	default:
		return count(p, event, JITTER_BAD_RECORDS, 1);
	}
}
