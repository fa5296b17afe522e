// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures interference on a stock kernel, from tracepoints.
 *
 * Each event is added to the row of the nearest watched cgroup at or above the
 * victim's (route.h); the loader sums the rows up the tree. Nothing is
 * streamed. The parts are compiled as one unit so that the hot paths inline
 * fully: an ordinary wake-up and switch call no helper but the clock.
 *
 * Functions that are not static are verified once, on their own, which keeps
 * the rare paths from multiplying the verifier's work. They can take only
 * numbers, so kernel addresses pass through them as __u64.
 */
#include "bpf_progs/sched.h"
#include "bpf_progs/irq.h"
#include "bpf_progs/lock.h"
#include "bpf_progs/settle.h"

/* Attached to nothing: the loader runs it once. */
SEC("raw_tp")
int ifs_features(void *ctx)
{
	struct cfs_rq *cfs_rq = NULL;
	int found = 0;

	if (HAS_THROTTLE(cfs_rq))
		found |= FEATURE_THROTTLE;
	if (bpf_core_type_exists(struct qnode))
		found |= FEATURE_QUEUED_SPINLOCKS;
	if (bpf_core_type_exists(struct paravirt_patch_template))
		found |= FEATURE_PARAVIRT;
	if (bpf_core_type_exists(struct pv_node))
		found |= FEATURE_PARAVIRT_SPINLOCKS;
	return found;
}

char LICENSE[] SEC("license") = "GPL";
