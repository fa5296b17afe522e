// SPDX-License-Identifier: GPL-2.0-only
/* The source that reads a patched kernel's interference.* files. */
#include <linux/magic.h>
#include <sys/vfs.h>

#include "source/kernel/kernel.h"
#include "source/source.h"

#define RAW "interference.raw"
#define CHANGES "interference.changes"
#define STAT KERNEL_STAT
#define CULPRITS "interference.culprits"
#define FOLLOW "interference.follow"
#define TRIGGER "interference.trigger"

/* Beside those for sampling, some descriptors are left for scrapers. */
#define SPARE_DESCRIPTORS (DESCRIPTORS_FOR_SAMPLING + 8)

struct kernel {
	struct buffer text;
	struct flat_reader flat;
};

struct kernel_cgroup {
	const struct target *target;
	enum hier hier;
	bool raw; /* else openEuler's file is all there is */
	int fd; /* -1: opened for each read */
	int culprits_fd; /* holds blame armed, or -1 */
	bool changes; /* both descriptors give only what is not in @known */
	bool follows; /* @culprits_fd is of FOLLOW */
	bool missed; /* a read of that failed, so it is to be replaced */
	struct snapshot known;
	int *trigger_fd;
	size_t nr_triggers, trigger_cap;
};

static const char *file_name(const struct kernel_cgroup *cg)
{
	return cg->raw ? RAW : STAT;
}

/* In a copied tree, a file can be replaced or removed under a descriptor. */
static bool on_cgroupfs(int fd)
{
	struct statfs fs;

	return !fstatfs(fd, &fs) && (fs.f_type == CGROUP2_SUPER_MAGIC ||
				     fs.f_type == CGROUP_SUPER_MAGIC);
}

static int try_file(struct kernel_cgroup *cg)
{
	int fd = target_open_on(cg->target, cg->hier, file_name(cg), O_RDONLY);
	char byte;

	if (fd < 0)
		return fd;
	/* openEuler shows its file on both versions, but serves only one. */
	if (!cg->raw && read(fd, &byte, 1) < 0 && errno == EOPNOTSUPP) {
		close(fd);
		return -ENOENT;
	}
	if (cg->raw && on_cgroupfs(fd) &&
	    descriptor_leaves(fd, 2 * SPARE_DESCRIPTORS))
		cg->fd = fd;
	else
		close(fd);
	return 0;
}

static int find_file(struct kernel_cgroup *cg, struct reason *why)
{
	static const enum hier order[] = { HIER_V2, HIER_CPU, HIER_CPUACCT };
	const struct target *target = cg->target;
	int err = -ENOENT;

	for (size_t i = 0; err == -ENOENT && i < 2 * ARRAY_SIZE(order); i++) {
		cg->hier = order[i / 2];
		cg->raw = i % 2 == 0;
		err = try_file(cg);
	}
	if (err == -ENOENT)
		return reason_set(
			why, err,
			"%s has no " STAT
			": this needs a kernel with CONFIG_CGROUP_IFS, booted with cgroup_ifs=1; on other kernels use --source bpf",
			target->dir[target->hier]);
	return reason_if(why, err, "cannot open %s/%s: %m",
			 target->dir[cg->hier], file_name(cg));
}

static int hold_culprits(const struct target *target)
{
	int fd = target_open_on(target, HIER_V2, CULPRITS, O_RDWR), err;

	if (fd < 0 || !on_cgroupfs(fd) || write(fd, "hold", 4) == 4)
		return fd;
	err = -errno;
	close(fd);
	return err;
}

static const char *why_no_culprits(int err)
{
	if (err == -ENOENT)
		return "the cgroup has no " CULPRITS
		       ", which needs cgroup v2 and our patches; try --source bpf";
	if (err == -EACCES || err == -EPERM || err == -EROFS)
		return "arming " CULPRITS " needs CAP_PERFMON; run as root";
	return "the kernel refused to arm " CULPRITS;
}

static void kernel_remove(struct source *src, void *handle)
{
	struct kernel_cgroup *cg = handle;

	if (cg->fd >= 0)
		close(cg->fd);
	if (cg->culprits_fd >= 0)
		close(cg->culprits_fd);
	while (cg->nr_triggers)
		close(cg->trigger_fd[--cg->nr_triggers]);
	free(cg->trigger_fd);
	snapshot_free(&cg->known);
	free(cg);
}

/* Without a descriptor to spare, a descendant is left to count in its parent. */
static int arm_culprits(struct source *src, struct kernel_cgroup *cg,
			struct reason *why)
{
	int fd = -ENOENT;

	if (cg->hier == HIER_V2 && cg->raw)
		fd = target_open_on(cg->target, HIER_V2, FOLLOW, O_RDONLY);
	cg->follows = fd >= 0;
	cg->changes = cg->follows;
	if (cg->hier == HIER_V2 && fd == -ENOENT)
		fd = hold_culprits(cg->target);
	cg->culprits_fd = fd;
	if (fd < 0 && src->probe)
		src->no_culprits = why_no_culprits(fd);
	if (fd >= 0 && cg->target->depth &&
	    !descriptor_leaves(fd, SPARE_DESCRIPTORS))
		return reason_set(
			why, -ENOSPC,
			"%s: too many open files to follow it; raise 'ulimit -n'",
			cg->target->name);
	return 0;
}

static void follow_changes(struct kernel_cgroup *cg)
{
	int fd = target_open_on(cg->target, cg->hier, CHANGES, O_RDONLY);

	if (fd < 0)
		return;
	close(cg->fd);
	cg->fd = fd;
	cg->changes = true;
}

static int kernel_add(struct source *src, const struct target *target,
		      void **handle, struct reason *why)
{
	struct kernel_cgroup *cg = calloc(1, sizeof(*cg));
	int err;

	if (!cg)
		return no_memory(why);
	cg->target = target;
	cg->fd = -1;
	cg->culprits_fd = -1;
	err = find_file(cg, why);
	if (!err && src->flags & SOURCE_CULPRITS)
		err = arm_culprits(src, cg, why);
	if (!err && cg->fd >= 0 && (cg->follows || cg->culprits_fd < 0))
		follow_changes(cg);
	if (err)
		kernel_remove(src, cg);
	else
		*handle = cg;
	return err;
}

static enum hier kernel_hierarchy(const void *handle)
{
	return ((const struct kernel_cgroup *)handle)->hier;
}

static int kernel_refresh(struct source *src)
{
	struct kernel *k = src->priv;

	subtrees_next_round(&k->flat.trees);
	return 0;
}

static int read_counters(const struct kernel_cgroup *cg, struct buffer *text)
{
	int fd, err;

	if (cg->fd >= 0)
		return file_read_record(cg->fd, text);
	fd = target_open_on(cg->target, cg->hier, file_name(cg), O_RDONLY);
	if (fd < 0)
		return fd == -ENOENT ? -ENODEV : fd;
	err = file_read_fd(fd, text);
	close(fd);
	return err;
}

static int explain(const struct kernel_cgroup *cg, const char *file, int err,
		   struct reason *why)
{
	const char *cause = strerror(-err);

	if (err == -EBADMSG)
		cause = "it is empty or is not in the kernel's format";
	if (err == -EPROTO)
		cause = "its version is newer than this ifstool; upgrade ifstool";
	if (err == -ENODEV)
		cause = "the cgroup was removed";
	return reason_set(why, err, "cannot read %s/%s: %s",
			  cg->target->dir[cg->hier], file, cause);
}

/* The old descriptor keeps blame armed until the new one's first read does. */
static int follow_anew(struct kernel_cgroup *cg, struct buffer *text)
{
	int fd = target_open_on(cg->target, HIER_V2, FOLLOW, O_RDONLY);
	int err = fd < 0 ? fd : file_read_record(fd, text);

	if (fd >= 0)
		close(err ? fd : cg->culprits_fd);
	if (!err)
		cg->culprits_fd = fd;
	cg->missed = err;
	return err;
}

static int read_files(struct kernel *k, struct kernel_cgroup *cg,
		      struct snapshot *out, struct reason *why)
{
	int err = cg->raw ? read_counters(cg, &k->text) :
			    flat_read(&k->flat, cg->target, cg->hier, out);

	if (!err && cg->raw)
		err = kernel_parse_raw(k->text.data, out);
	if (err)
		return explain(cg, file_name(cg), err, why);
	if (cg->culprits_fd < 0)
		return 0;
	err = cg->missed ? follow_anew(cg, &k->text) :
			   file_read_record(cg->culprits_fd, &k->text);
	/* The kernel had no memory to arm it, which need not end the run. */
	if (err == -ENOMEM && cg->follows)
		err = -EAGAIN;
	err = err ?: kernel_parse_culprits(k->text.data, out);
	return err ? explain(cg, cg->follows ? FOLLOW : CULPRITS, err, why) : 0;
}

/* What a failed read held is not given again, so the next must have it all. */
static void forget_changes(struct kernel_cgroup *cg)
{
	snapshot_clear(&cg->known);
	if (cg->fd >= 0)
		close(cg->fd);
	cg->fd = -1;
	cg->missed = cg->follows;
}

static int kernel_read(struct source *src, void *handle, struct snapshot *out,
		       struct reason *why)
{
	struct kernel_cgroup *cg = handle;
	int err, tries = READ_TRIES;
	uint64_t start_ns;

	do {
		snapshot_clear(out);
		start_ns = clock_mono_ns();
		err = read_files(src->priv, cg, cg->changes ? &cg->known : out,
				 why);
	} while (!err && cg->raw && read_again(start_ns, &tries));
	if (cg->changes && err && err != -ENODEV)
		forget_changes(cg);
	if (cg->changes && !err && snapshot_copy(out, &cg->known))
		return no_memory(why);
	out->mono_ns = cg->raw ? start_ns : out->mono_ns;
	kernel_fold_unknown_kinds(out);
	return err;
}

static int write_trigger(int fd, const struct trigger_spec *spec)
{
	uint64_t min_us = (spec->min_ns + NSEC_PER_USEC - 1) / NSEC_PER_USEC;
	const char *name = category_name(spec->cat);
	struct phrase line =
		spec->window_ns ?
			phrase("%s total %" PRIu64 " %" PRIu64 "\n", name,
			       min_us, spec->window_ns / NSEC_PER_USEC) :
			phrase("%s event %" PRIu64 "\n", name, min_us);

	return write(fd, line.s, strlen(line.s)) < 0 ? -errno : 0;
}

static int kernel_trigger(struct source *src, void *handle,
			  const struct trigger_spec *spec, struct pollfd *poll,
			  struct reason *why)
{
	struct kernel_cgroup *cg = handle;
	int fd, err;

	if (array_reserve(cg->trigger_fd, cg->trigger_cap, cg->nr_triggers + 1))
		return no_memory(why);
	fd = target_open_on(cg->target, cg->hier, TRIGGER, O_RDWR);
	if (fd < 0)
		return reason_set(why, fd == -ENOENT ? -EOPNOTSUPP : fd,
				  "cannot open %s/" TRIGGER ": %s",
				  cg->target->dir[cg->hier], strerror(-fd));
	err = write_trigger(fd, spec);
	if (err) {
		close(fd);
		return reason_set(
			why, err,
			"the kernel refused a trigger on %s: %m; a window is 100ms to 10s, and a multiple of 2s without privilege",
			category_name(spec->cat));
	}
	cg->trigger_fd[cg->nr_triggers++] = fd;
	*poll = (struct pollfd){ .fd = fd, .events = POLLPRI };
	return 0;
}

static int kernel_trigger_ack(struct source *src, void *handle,
			      const struct pollfd *poll)
{
	return poll->revents & POLLERR ? -ENODEV : !!(poll->revents & POLLPRI);
}

/* One reading shows what this kernel measures. */
static int survey(struct source *src, struct reason *why)
{
	struct snapshot reading = {};
	void *handle = NULL;
	int err = kernel_add(src, src->probe, &handle, why);

	if (err || !handle)
		return err;
	err = kernel_read(src, handle, &reading, why);
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (!reading.cat[cat].present)
			src->absent[cat] = "this kernel does not report it";
	if (src->absent[CAT_SMT])
		src->absent[CAT_SMT] =
			"this kernel does not report it; it needs cores with sibling threads";
	if (src->absent[CAT_STEAL])
		src->absent[CAT_STEAL] =
			"this kernel does not report it; it needs a hypervisor that gives steal time";
	snapshot_free(&reading);
	kernel_remove(src, handle);
	return err;
}

static void kernel_close(struct source *src)
{
	struct kernel *k = src->priv;

	flat_close(&k->flat);
	buffer_free(&k->text);
	free(k);
}

static int kernel_open(struct source *src, struct reason *why)
{
	struct kernel *k = calloc(1, sizeof(*k));
	int err;

	if (!k)
		return no_memory(why);
	src->priv = k;
	flat_open(&k->flat);
	err = survey(src, why);
	if (err)
		kernel_close(src);
	return err;
}

static struct source_ops kernel_ops = {
	.name = "kernel",
	.priority = 30,
	.categories = ~0U,
	.open = kernel_open,
	.close = kernel_close,
	.add = kernel_add,
	.remove = kernel_remove,
	.hierarchy = kernel_hierarchy,
	.refresh = kernel_refresh,
	.read = kernel_read,
	.trigger = kernel_trigger,
	.trigger_ack = kernel_trigger_ack,
};
SOURCE(kernel_ops);
