/* SPDX-License-Identifier: GPL-2.0-only */
/* One trace record of interrupt work on a CPU. */
#ifndef JITTER_IRQ_EVENT_H
#define JITTER_IRQ_EVENT_H

#include "jitter/run.h"

enum irq_event_type {
	IRQ_EVENT_UNREADABLE,
	IRQ_EVENT_HARD_ENTRY,
	IRQ_EVENT_HARD_EXIT,
	IRQ_EVENT_SOFT_RAISE,
	IRQ_EVENT_SOFT_ENTRY,
	IRQ_EVENT_SOFT_EXIT,
	IRQ_EVENT_NAPI,
};

struct irq_event {
	uint64_t ns; /* CLOCK_MONOTONIC */
	enum irq_event_type type;
	enum jitter_kind kind;
	int number; /* the IRQ or the vector; for NAPI, the work done */
	int result; /* a line's handler: 0 if it was not its device; NAPI: the budget */
	char name[JITTER_NAME_BYTES]; /* padded with NULs; untrusted */
	bool after_loss; /* records before this one were overwritten */
};

#endif
