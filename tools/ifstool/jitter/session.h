/* SPDX-License-Identifier: GPL-2.0-only */
/* What surrounds every probe: its CPU, its signals and the facts of its host. */
#ifndef JITTER_SESSION_H
#define JITTER_SESSION_H

#include "jitter/run.h"

/* Picks a CPU if none was given, moves there and catches the stop signals. */
int session_open(struct jitter_run *run);
/* Moves to the run's CPU again, as after a change of cgroup. */
int session_pin(struct jitter_run *run);
/* Makes @start_ns, on CLOCK_MONOTONIC, time 0, and writes the meta record. */
int session_start(struct jitter_run *run, uint64_t start_ns);
/* The stop signal that has arrived, or 0. */
int session_signal(void);
/* Restores the affinity that session_open() found. */
void session_close(void);

#endif
