/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Histogram buckets, the same on every machine: [0, 64 ns), whole doublings up
 * to 256 ns, four buckets to a doubling up to 2^30 ns (1.07 s), whole
 * doublings up to 2^36 ns (68.7 s), and one for all the rest.
 */
#ifndef _CGROUP_IFS_HIST_H
#define _CGROUP_IFS_HIST_H

#include <linux/bitops.h>
#include <linux/minmax.h>

#define IFS_FIRST_LOG 6
#define IFS_FINE_LOG 8
#define IFS_COARSE_LOG 30
#define IFS_OPEN_LOG 36

#define IFS_FINE_BUCKET (IFS_FINE_LOG - IFS_FIRST_LOG + 1)
#define IFS_COARSE_BUCKET \
	(IFS_FINE_BUCKET + 4 * (IFS_COARSE_LOG - IFS_FINE_LOG))
#define IFS_OPEN_BUCKET (IFS_COARSE_BUCKET + IFS_OPEN_LOG - IFS_COARSE_LOG)
#define IFS_NR_BUCKETS (IFS_OPEN_BUCKET + 1)

/* @ns is an interval, so below 2^63. */
static __always_inline unsigned int ifs_bucket(u64 ns)
{
	int log = __fls(2 * ns + 1) - 1;

	/* The top three bits of @ns make 4 to 7. */
	if (likely(log >= IFS_FINE_LOG && log < IFS_COARSE_LOG))
		return IFS_FINE_BUCKET + 4 * (log - IFS_FINE_LOG) +
		       (ns >> (log - 2)) - 4;
	if (log < IFS_FINE_LOG)
		return log < IFS_FIRST_LOG ? 0 : log - IFS_FIRST_LOG + 1;
	return IFS_COARSE_BUCKET - IFS_COARSE_LOG + min(log, IFS_OPEN_LOG);
}

/* The shortest time in @bucket, in ns. */
static inline u64 ifs_bucket_low(unsigned int bucket)
{
	unsigned int fine = bucket - IFS_FINE_BUCKET;

	if (bucket < IFS_FINE_BUCKET)
		return bucket ? BIT_ULL(IFS_FIRST_LOG + bucket - 1) : 0;
	if (bucket < IFS_COARSE_BUCKET)
		return (4ULL + fine % 4) << (IFS_FINE_LOG + fine / 4 - 2);
	return BIT_ULL(IFS_COARSE_LOG + bucket - IFS_COARSE_BUCKET);
}

#endif /* _CGROUP_IFS_HIST_H */
