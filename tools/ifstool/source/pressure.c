// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <sys/stat.h>

#include "source/pressure.h"
#include "util/proc_parse.h"

/* Threads are looked at only from this part of unexplained pressure, and only so many. */
#define NOTABLE_PART 20
#define MAX_THREADS 512
#define MAX_DISKS 4

struct sleepers {
	size_t seen;
	bool in_ring, blocked;
};

static int look_at_thread(pid_t tid, void *arg)
{
	struct phrase stat = file_line(sysroot_path("/proc/%d/stat", tid).s);
	const char *state = strrchr(stat.s, ')') ?: "";
	struct sleepers *sleepers = arg;

	sleepers->blocked |= !!text_after(state, ") D");
	sleepers->in_ring |=
		text_after(state, ") S") &&
		!fnmatch("*io_@(cqring|uring)*",
			 file_line(sysroot_path("/proc/%d/wchan", tid).s).s,
			 FNM_EXTMATCH);
	return sleepers->blocked || ++sleepers->seen > MAX_THREADS;
}

static int look_at_cgroup(const struct target_entry *entry, void *arg)
{
	return target_list_tasks(entry->dir, hier_threads_file(HIER_V2),
				 look_at_thread, arg) > 0 ?
		       -ECANCELED :
		       0;
}

/* PSI takes any wait in io_uring for I/O, that for a quiet socket too. */
static bool idles_in_ring(const char *dir)
{
	struct target top = { "", .hier = HIER_V2, .dir[HIER_V2] = (char *)dir,
			      .depth = 1 };
	struct target_entry self = { .dir = dir };
	struct sleepers sleepers = {};
	struct stat st;

	if (stat(dir, &st))
		return false;
	top.id[HIER_V2] = st.st_ino;
	if (!look_at_cgroup(&self, &sleepers))
		target_walk(&top, HIER_V2, TARGET_ANY_DEPTH, look_at_cgroup,
			    &sleepers);
	return sleepers.in_ring && !sleepers.blocked;
}

static bool read_some(const char *dir, const char *resource, uint64_t *ns)
{
	return !cpu_stat_parse_pressure(
		file_line(path_of("%s/%s.pressure", dir, resource).s).s, "some",
		ns);
}

bool pressure_read(struct pressure *p, const char *dir, uint64_t span_ns,
		   uint64_t explained_ns)
{
	struct pressure now = *p;
	uint64_t unexplained_ns;

	now.known = read_some(dir, "io", &now.io_ns) &&
		    read_some(dir, "memory", &now.memory_ns);
	if (!now.known)
		return p->known;
	unexplained_ns =
		p->known ? sub_or_zero(now.io_ns, p->io_ns + explained_ns) : 0;
	if (unexplained_ns > span_ns / NOTABLE_PART && idles_in_ring(dir))
		now.idle_ring_ns += unexplained_ns;
	*p = now;
	return true;
}

int pressure_store(const struct pressure *p, struct snapshot *reading)
{
	if (!p->known)
		return 0;
	return snapshot_add_counter(reading, EXTRA_PSI, PSI_IO, p->io_ns) ?:
		       snapshot_add_counter(reading, EXTRA_PSI, PSI_MEMORY, p->memory_ns) ?:
		       snapshot_add_counter(reading, EXTRA_PSI, PSI_IDLE_RING,
					    p->idle_ring_ns);
}

static bool has_pressure(const struct snapshot *s)
{
	size_t hint = 0;

	return snapshot_match_extra(s, &(struct extra){ EXTRA_PSI, PSI_IO },
				    &hint);
}

static struct pressure pressure_in(const struct snapshot *s)
{
	return (struct pressure){
		has_pressure(s),
		snapshot_count(s, EXTRA_PSI, PSI_IO),
		snapshot_count(s, EXTRA_PSI, PSI_MEMORY),
		snapshot_count(s, EXTRA_PSI, PSI_IDLE_RING),
	};
}

int pressure_carry(const struct snapshot *before, struct snapshot *now)
{
	struct pressure p = pressure_in(before);

	return has_pressure(now) ? 0 : pressure_store(&p, now);
}

bool pressure_is_still(const struct snapshot *before,
		       const struct snapshot *now)
{
	struct pressure was = pressure_in(before), is = pressure_in(now);

	return was.known && was.io_ns == is.io_ns &&
	       was.memory_ns == is.memory_ns;
}

int pressure_add(const struct target *target, const struct snapshot *before,
		 struct snapshot *now)
{
	struct pressure p = pressure_in(before);
	uint64_t stalled_ns, earlier_ns;

	/* With psi=0 the files exist, and every read fails. */
	if (!target->dir[HIER_V2] || has_pressure(now) ||
	    (before->mono_ns && !p.known))
		return 0;
	snapshot_sum(now, CATEGORY_STALL, &stalled_ns);
	snapshot_sum(before, CATEGORY_STALL, &earlier_ns);
	pressure_read(&p, target->dir[HIER_V2], now->mono_ns - before->mono_ns,
		      sub_or_zero(stalled_ns, earlier_ns));
	return pressure_store(&p, now);
}

static int add_disk(struct snapshot *now, const char *number,
		    const struct disk_line *disk)
{
	const struct {
		const char *name;
		uint64_t count;
	} counters[] = {
		{ DISK_SPAN, now->mono_ns },
		{ DISK_READS, disk->ios[0] },
		{ DISK_WRITES, disk->ios[1] },
		{ DISK_READ_BYTES, disk->bytes[0] },
		{ DISK_WRITE_BYTES, disk->bytes[1] },
	};
	int err = 0;

	array_for_each(c, counters, ARRAY_SIZE(counters))
		err = err   ?:
			      snapshot_add_counter(
				      now, EXTRA_DISK,
				      short_text("%s %s", number, c->name).s,
				      c->count);
	return err;
}

static const char *culprit_disk(const struct snapshot *s, uint64_t wanted)
{
	uint64_t dev;

	for_each_culprit(c, &s->culprits)
		if (c->kind == CULPRIT_DEVICE &&
		    (!wanted ||
		     (proc_parse_device(c->name, &dev) && dev == wanted)))
			return c->name;
	return NULL;
}

int pressure_add_disks(struct snapshot *now, struct buffer *diskstats)
{
	struct disk_line disk;
	int err = 0, nr = 0;

	if (!culprit_disk(now, 0) ||
	    (!diskstats->len &&
	     file_read(sysroot_path("/proc/diskstats").s, diskstats)))
		return 0;
	for (const char *p = diskstats->data;
	     !err && nr < MAX_DISKS && proc_parse_disk(&p, &disk);) {
		const char *number = disk.dev ? culprit_disk(now, disk.dev) :
						NULL;

		nr += !!number;
		err = number ? add_disk(now, number, &disk) : 0;
	}
	return err;
}
