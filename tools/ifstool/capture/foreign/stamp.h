/* SPDX-License-Identifier: GPL-2.0-only */
/* Timestamps in any common spelling, and a steady clock made from them. */
#ifndef CAPTURE_FOREIGN_STAMP_H
#define CAPTURE_FOREIGN_STAMP_H

#include "util/base.h"

struct stamp {
	int64_t ns; /* since the epoch if @dated, else since midnight */
	bool dated;
	bool unclear; /* it had a date, but day and month could be either way */
	bool coarse; /* it lacks the seconds, or the hours */
	bool fraction; /* it shows parts of a second */
};

/* A stamp with no zone is taken as UTC. Returns 0 or -EINVAL. */
int stamp_parse(const char *text, struct stamp *stamp);

/* For captures with no monotonic time. Start it zeroed. */
struct stamp_clock {
	bool started;
	int64_t days_ns; /* midnights passed */
	int64_t wall_ns; /* the last stamp, with those days */
	int64_t latest_ns; /* the latest since the clock was last set back */
	uint64_t mono_ns;
};

/* Returns true if the wall clock was set back, so that the step is unknown. */
bool stamp_clock_advance(struct stamp_clock *clock, const struct stamp *stamp);

#endif
