/* SPDX-License-Identifier: GPL-2.0-only */
/* irqjitter: interrupt handlers and softirqs, from the kernel's tracepoints. */
#ifndef JITTER_IRQ_H
#define JITTER_IRQ_H

#include "jitter/trace.h"

#define IRQ_DEFAULT_BUFFER_KB 2048

int irq_probe(struct jitter_run *run, const struct trace_request *request);

#endif
