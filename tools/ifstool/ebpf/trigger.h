/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Triggers for the BPF source. The programs wake nobody, since that would
 * disturb the CPU that they measure: a timer has the reader look at the sums.
 */
#ifndef EBPF_TRIGGER_H
#define EBPF_TRIGGER_H

#include "source/source.h"

#define TRIGGER_STEPS 10 /* looks in a window */

struct bpf_trigger {
	struct bpf_trigger *next;
	struct trigger_spec spec;
	int timer_fd;
	bool passed; /* an event of min_ns has ended since the last look */
	unsigned int looks;
	struct trigger_look {
		uint64_t at_ns, total_ns;
	} look[TRIGGER_STEPS]; /* the latest ones */
};

/* Adds one to @list. @total_ns is the category's total so far. */
int bpf_trigger_add(struct bpf_trigger **list, const struct trigger_spec *spec,
		    uint64_t total_ns);

/* Tells each trigger on @list of an event. */
void bpf_trigger_event(struct bpf_trigger *list, int cat, uint64_t ns);

/* Whether it fires now. Time that has fired it once does not count again. */
bool bpf_trigger_look(struct bpf_trigger *trigger, uint64_t now_ns,
		      uint64_t total_ns);

void bpf_trigger_free(struct bpf_trigger **list);

#endif
