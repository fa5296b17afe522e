/* SPDX-License-Identifier: GPL-2.0-only */
/* Which tasks had the CPU while this thread was kept waiting, from perf's switch records. */
#ifndef JITTER_SWITCHES_H
#define JITTER_SWITCHES_H

#include "jitter/run.h"

struct switches;

int switches_open(int cpu, struct switches **out);
/*
 * Blames what happened since the last call in @into, or drops it if @into is
 * NULL. Returns whether the kernel lost records. Without a new task, it makes
 * no system call.
 */
bool switches_drain(struct switches *switches, struct jitter_explanation *into);
void switches_close(struct switches *switches);

#endif
