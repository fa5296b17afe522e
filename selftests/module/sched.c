// SPDX-License-Identifier: GPL-2.0-only
/* Task states that user space cannot hold for long enough to test. */
#include "inject.h"

#define STEP_US 50

/* Prepares to sleep, stays on the run queue, and is then woken by itself. */
int inject_drowse(struct inject_job *job)
{
	u64 start = inject_now();

	set_current_state(TASK_INTERRUPTIBLE);
	while (inject_now() - start < (u64)job->us * NSEC_PER_USEC) {
		inject_burn(STEP_US);
		cond_resched();
	}
	wake_up_process(current);
	inject_tally_add(&job->tally, inject_now() - start);
	return 0;
}
