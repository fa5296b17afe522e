/* SPDX-License-Identifier: GPL-2.0-only */
/* What any kernel says of stalls for memory and disks, beside what a source measures. */
#ifndef SOURCE_PRESSURE_H
#define SOURCE_PRESSURE_H

#include "cgroup/target.h"
#include "model/snapshot.h"

/* A cgroup's pressure files so far, in ns. Start it zeroed. */
struct pressure {
	bool known;
	uint64_t io_ns, memory_ns;
	uint64_t idle_ring_ns; /* the part of @io_ns that was no stall */
};

/*
 * Reads the files of the v2 cgroup at @dir again, @span_ns after the last time.
 * @explained_ns is how much stalling was measured meanwhile. Returns @p->known.
 */
bool pressure_read(struct pressure *p, const char *dir, uint64_t span_ns,
		   uint64_t explained_ns);

/* These return 0 or -ENOMEM. */

int pressure_store(const struct pressure *p, struct snapshot *reading);

/* Adds the pressure to the reading @now, unless the source has. @before may be empty. */
int pressure_add(const struct target *target, const struct snapshot *before,
		 struct snapshot *now);

/* Gives @now the pressure that @before had, unless the source has. */
int pressure_carry(const struct snapshot *before, struct snapshot *now);
/* Whether both readings have it, and it is the same. */
bool pressure_is_still(const struct snapshot *before,
		       const struct snapshot *now);

/* Adds the counters of each disk among its culprits. Reads @diskstats if it is empty. */
int pressure_add_disks(struct snapshot *now, struct buffer *diskstats);

#endif
