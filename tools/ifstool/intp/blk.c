// SPDX-License-Identifier: GPL-2.0-only
/*
 * blk: the busy time of the busiest disk. No kernel divides that time among
 * cgroups, so it is the host's, and the subject's own bytes stand beside it.
 */
#include <fnmatch.h>

#include "intp/backend.h"

/* Beyond a window, what a disk may report at once for a request that hung. */
#define LATE_BUSY_MS (3600 * 1000)

struct disk {
	struct disk_line last;
	bool counted;
	uint64_t round; /* of @last */
};

struct blk {
	struct disk *disk;
	size_t nr, cap, cursor;
	uint64_t round;
	struct counter own;
};

/* By name: some kernels give every hidden NVMe path the number 0:0. */
static struct disk *find_disk(struct blk *blk, const char *name)
{
	for (size_t n = 0; n < blk->nr; n++) {
		size_t i = (blk->cursor + n) % blk->nr;

		if (!strcmp(blk->disk[i].last.name, name)) {
			blk->cursor = i + 1;
			return &blk->disk[i];
		}
	}
	return NULL;
}

static bool counts_number(const struct blk *blk, uint64_t dev)
{
	for (size_t i = 0; i < blk->nr; i++)
		if (blk->disk[i].last.dev == dev &&
		    blk->disk[i].round == blk->round)
			return blk->disk[i].counted;
	return false;
}

static bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

/* sda1 or nvme0n1p1. The kernel lists a disk before its partitions. */
static bool is_partition(const struct blk *blk, const char *name)
{
	for (size_t i = 0; i < blk->nr; i++) {
		const char *rest = text_after(name, blk->disk[i].last.name);

		if (rest &&
		    matches(isdigit((unsigned char)rest[-1]) ? "p+([0-9])" :
							       "+([0-9])",
			    rest))
			return true;
	}
	return false;
}

/* Partitions and stacked devices repeat the I/O of the disks below. */
static bool is_real_disk(const struct blk *blk, const char *name)
{
	char entry[DEVICE_NAME_MAX];

	/* A new dm or md device has no slaves yet, and a ZFS volume never. */
	if (matches("@(loop|ram|zram|dm-|md[0-9_]|zd[0-9])*", name))
		return false;
	snprintf(entry, sizeof(entry), "%s", name);
	for (char *slash; (slash = strchr(entry, '/'));)
		*slash = '!';
	if (access(sysroot_path("/sys/block/%s", entry).s, F_OK))
		return !matches("@(bcache|drbd)*", name) &&
		       !is_partition(blk, name);
	for_each_path(slave, sysroot_path("/sys/block/%s", entry).s, "slaves/*")
		return false;
	return true;
}

/* On older kernels only paths such as nvme0c1n1 count the I/O of nvme0n1. */
static bool is_named(const struct strings *named, const char *name)
{
	return strings_has(named, name) ||
	       (matches("nvme+([0-9])c+([0-9])n+([0-9])", name) &&
		strings_has(named, short_text("%.*s%s", (int)strcspn(name, "c"),
					      name, strrchr(name, 'n'))
					   .s));
}

/* Returns the disk's busy ms since the last round, or NAN. */
static double advance_disk(struct blk *blk, const struct metric_context *ctx,
			   const struct disk_line *line)
{
	const struct strings *named = &ctx->config->disks;
	struct disk *disk = find_disk(blk, line->name), old;
	uint32_t busy_ms;

	if (!disk) {
		if (array_reserve(blk->disk, blk->cap, blk->nr + 1))
			return NAN;
		disk = &blk->disk[blk->nr++];
	}
	old = *disk;
	*disk = (struct disk){ *line, old.counted, blk->round };
	if (!old.round || old.round + 1 != blk->round ||
	    old.last.dev != line->dev) {
		disk->counted = named->len ? is_named(named, line->name) :
					     is_real_disk(blk, line->name);
		return NAN;
	}
	/*
	 * The counter wraps at 32 bits; a jump that no wrap explains is a new
	 * disk.
	 */
	busy_ms = line->busy_ms - old.last.busy_ms;
	if (!disk->counted ||
	    (line->busy_ms < old.last.busy_ms &&
	     (line->ios[0] + line->ios[1] < old.last.ios[0] + old.last.ios[1] ||
	      busy_ms > ctx->seconds * 1e3 + LATE_BUSY_MS)))
		return NAN;
	return busy_ms;
}

static int read_disks(struct blk *blk, struct metric_context *ctx,
		      struct metric_value *v, struct reason *why)
{
	int err = backend_read(ctx, "/proc/diskstats", why);
	struct disk_line line;

	blk->round++;
	for (const char *p = ctx->buf.data;
	     !err && proc_parse_disk(&p, &line);) {
		double busy = advance_disk(blk, ctx, &line) / ctx->seconds;

		if (isnan(busy) || busy <= v->value)
			continue;
		v->value = busy;
		/*
		 * The time moves in jiffies, so a window can hold a bit too
		 * much.
		 */
		v->percent = fmin(100, busy / 10);
		snprintf(v->device, sizeof(v->device), "%s", line.name);
	}
	return err;
}

static double cgroup_bytes(struct blk *blk, struct metric_context *ctx,
			   struct metric_value *v)
{
	const struct target *cgroup = ctx->subject.cgroup;
	enum hier hier = host_controller(cgroup->host, HIER_BLKIO);
	const char *file = hier == HIER_V2 ?
				   "io.stat" :
				   "blkio.throttle.io_service_bytes_recursive";
	int dir = target_open_dir(cgroup, hier);
	int err = dir < 0 ? dir : file_read_at(dir, file, &ctx->buf);
	/* v1 lists a disk only once throttling is set up on it. */
	bool measured = !err && hier == HIER_V2;
	struct io_line line;
	uint64_t bytes = 0;

	if (dir >= 0)
		close(dir);
	for (const char *p = ctx->buf.data; !err && proc_parse_io(&p, &line);) {
		if (counts_number(blk, line.dev)) {
			bytes += line.bytes;
			measured = true;
		}
	}
	if (measured)
		return counter_advance(&blk->own, bytes);
	blk->own.known = false;
	backend_note(v, "own bytes unknown: the cgroup's %s %s", file,
		     err ? "is missing; enable the I/O controller for it" :
			   "lists no disk");
	return NAN;
}

static double process_bytes(struct metric_context *ctx, struct metric_value *v)
{
	double sum = 0;

	array_for_each(process, ctx->subject.process,
		       ctx->subject.nr_processes) {
		struct path path = sysroot_path("/proc/%d/io", process->pid);
		uint64_t in, out;

		if (file_read(path.s, &ctx->buf) ||
		    proc_parse_key(ctx->buf.data, "read_bytes", &in) ||
		    proc_parse_key(ctx->buf.data, "write_bytes", &out)) {
			if (!isnan(sum))
				backend_note(
					v, "own bytes unknown: cannot read %s",
					path.s);
			sum = NAN;
			continue;
		}
		sum += (double)sub_or_zero(in + out, process->io_bytes);
		process->io_bytes = in + out;
	}
	return sum;
}

/* With @name NULL, whether any disk is counted. */
static bool counts_disk(const struct blk *blk, const char *name)
{
	for (size_t i = 0; i < blk->nr; i++)
		if (blk->disk[i].counted &&
		    (!name || !strcmp(name, blk->disk[i].last.name)))
			return true;
	return false;
}

static int blk_open(void *state, struct metric_context *ctx, struct reason *why)
{
	const struct strings *named = &ctx->config->disks;
	struct metric_value unused;
	int err;

	metric_clear(&unused);
	err = read_disks(state, ctx, &unused, why);
	if (err)
		return err;
	for (size_t i = 0; i < named->len; i++)
		if (!counts_disk(state, named->item[i]))
			return reason_set(
				why, -ENODEV,
				"/proc/diskstats has no disk '%s'; give --disk a name from that file",
				named->item[i]);
	if (counts_disk(state, NULL))
		return 0;
	return reason_set(
		why, -ENODEV,
		"/proc/diskstats has no physical disk; name a device with --disk");
}

static void blk_read(void *state, struct metric_context *ctx,
		     struct metric_value *v)
{
	struct reason why;

	if (read_disks(state, ctx, v, &why))
		backend_note(v, "%s", why.text);
	else if (isnan(v->value))
		backend_note(v,
			     "the disk was removed or its counters restarted");
	if (ctx->subject.cgroup)
		v->own_bytes_per_s = cgroup_bytes(state, ctx, v) / ctx->seconds;
	else if (ctx->subject.by_pid)
		v->own_bytes_per_s = process_bytes(ctx, v) / ctx->seconds;
}

static void blk_close(void *state)
{
	free(((struct blk *)state)->disk);
}

BACKEND(blk_diskstats, METRIC_BLK, "diskstats", struct blk, blk_open, blk_read,
	blk_close);
