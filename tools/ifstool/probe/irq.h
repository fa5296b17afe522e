/* SPDX-License-Identifier: GPL-2.0-only */
/* irqjitter: interrupt handlers and softirqs, from the kernel's tracepoints. */
#ifndef PROBE_IRQ_H
#define PROBE_IRQ_H

#include "source/trace.h"

#define IRQ_DEFAULT_BUFFER_KB 2048

int irq_probe(struct jitter_run *run, const struct trace_request *request);

#endif
