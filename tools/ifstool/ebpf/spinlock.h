/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether this kernel's contended spinlocks pass the lock tracepoints. */
#ifndef EBPF_SPINLOCK_H
#define EBPF_SPINLOCK_H

/* NULL if they do, else why not. @features are FEATURE_*. */
const char *spinlock_untraced(unsigned int features);

#endif
