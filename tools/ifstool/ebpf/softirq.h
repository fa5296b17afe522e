/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The whole host's softirq time, measured with BPF. Unlike the root cgroup's,
 * it includes what ran on idle CPUs and in ksoftirqd.
 */
#ifndef EBPF_SOFTIRQ_H
#define EBPF_SOFTIRQ_H

#include "util/text.h"

struct host_softirqs;

int host_softirqs_open(struct host_softirqs **out, struct reason *why);

/* The time in @vectors (1 << vector each) since the open, over all CPUs. */
int host_softirqs_read(struct host_softirqs *host, unsigned int vectors,
		       uint64_t *ns);

/* Accepts NULL. */
void host_softirqs_close(struct host_softirqs *host);

#endif
