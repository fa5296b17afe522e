/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether this kernel's contended spinlocks pass the lock tracepoints. */
#ifndef SOURCE_BPF_SPINLOCK_H
#define SOURCE_BPF_SPINLOCK_H

/* NULL if they do, else why not. @features are FEATURE_*. */
const char *spinlock_untraced(unsigned int features);

#endif
