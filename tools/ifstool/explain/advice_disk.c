// SPDX-License-Identifier: GPL-2.0-only
/* What to do about a wait for a disk. */
#include "cgroup/settings.h"
#include "explain/explain.h"

/* A neighbour is to get this much less than all that the disk did. */
#define CAP_RATIO 10
/* What a request costs a disk, however small it is, in bytes. */
#define REQUEST_BYTES 32768
/* Reads or writes are capped if they are this share of the disk's work. */
#define CAPPED_SHARE 0.25

/* Of the disk "254:0", a second; 0 if that was not recorded. */
static double disk_rate(const struct snapshot *s, const char *disk,
			enum io_limit which)
{
	static const char *const names[] = { DISK_READ_BYTES, DISK_WRITE_BYTES,
					     DISK_READS, DISK_WRITES };
	uint64_t ns =
		snapshot_count(s, EXTRA_DISK, phrase("%s " DISK_SPAN, disk).s);

	return ns ? 1e9 *
			       (double)snapshot_count(
				       s, EXTRA_DISK,
				       phrase("%s %s", disk, names[which]).s) /
			       (double)ns :
		    0;
}

static double disk_work(const struct snapshot *s, const char *disk, bool writes)
{
	return disk_rate(s, disk, IO_READ_BYTES + writes) +
	       REQUEST_BYTES * disk_rate(s, disk, IO_READS + writes);
}

/* Proposes a limit for the cgroup at @path. A value of 0 is none. */
static struct phrase propose(struct advice *a, const char *path,
			     const struct io_setting *limit)
{
	const struct io_limit_names *names = &io_limit_names[limit->which];
	const char *disk = limit->disk.s, *mount, *file, *property, *now;
	struct short_text to;
	bool on_v1;

	mount = settings_mount(a->meta, HIER_BLKIO, &on_v1);
	file = on_v1 ? names->v1_file : LIMIT_IO_MAX;
	property = on_v1 ? names->v1_property : names->property;
	now = strstr(settings_file(a->meta, path, file) ?: "", disk) ?: "";
	if (on_v1)
		to = short_text("%s %" PRIu64, disk, limit->value);
	else if (limit->value)
		to = short_text("%s %s=%" PRIu64, disk, names->key,
				limit->value);
	else
		to = short_text("%s %s=max", disk, names->key);
	return advice_propose(
		a, mount, path, file,
		short_text("%.*s", (int)strcspn(now, ";"), now), to,
		!property    ? NULL :
		limit->value ? phrase("'%s=/dev/block/%s %" PRIu64 "'",
				      property, disk, limit->value)
				       .s :
			       phrase("%s=", property).s);
}

/* Large requests are capped by their bytes, and small ones by their number. */
static struct io_setting choose_cap(const struct snapshot *s, const char *disk,
				    bool writes)
{
	struct io_setting cap = { short_text("%s", disk),
				  IO_READ_BYTES + writes };

	if (disk_rate(s, disk, cap.which) <
	    REQUEST_BYTES * disk_rate(s, disk, IO_READS + writes))
		cap.which = IO_READS + writes;
	cap.value = (uint64_t)ceil(disk_rate(s, disk, cap.which) / CAP_RATIO);
	return cap;
}

static struct short_text word_cap(const struct io_setting *cap)
{
	const char *what = cap->which == IO_READ_BYTES ||
					   cap->which == IO_READS ?
				   "reads" :
				   "writes";

	return cap->which < IO_READS ? short_text("%s at %s/s", what,
						  word_bytes(cap->value).s) :
				       short_text("%s at %" PRIu64 " a second",
						  what, cap->value);
}

static void cap_neighbour(struct advice *a, const struct verdict *v,
			  const char *disk, bool reached)
{
	const struct culprit *c = v->chief;
	double all = disk_work(v->basis, disk, false) +
		     disk_work(v->basis, disk, true);
	struct phrase title = cgroup_title(a->meta, c->name);

	for (int writes = 0; all && writes < 2; writes++) {
		struct io_setting cap = choose_cap(v->basis, disk, writes);

		if (c->via ? !writes || !cap.value :
			     disk_work(v->basis, disk, writes) <
				     CAPPED_SHARE * all)
			continue;
		advice_add(
			a,
			phrase("Cap the %s for %s, a tenth of what the disk did%s%s.",
			       word_cap(&cap).s, title.s, reached ? ": " : "",
			       reached ? propose(a, c->name, &cap).s : ""));
	}
}

void advise_disk_neighbour(struct advice *a, const struct verdict *v)
{
	const struct culprit *c = v->chief,
			     *disk = verdict_largest(v, CULPRIT_DEVICE);
	struct io_setting set[IO_SETTINGS_MAX];
	struct phrase title;
	size_t nr_steps;
	const char *mount;
	bool on_v1, reached;

	if (!c || c->kind != CULPRIT_CGROUP || *c->name != '/') {
		advice_add(
			a,
			phrase("'iotop -o' on the host shows who uses the disk."));
		return;
	}
	title = culprit_title(a->meta, c->name);
	mount = settings_mount(a->meta, HIER_BLKIO, &on_v1);
	reached = settings_io(a->meta, c->name, set) >= 0;
	if (c->via == VIA_JOURNAL) {
		advice_add(
			a,
			phrase("No limit reaches a journal. Give %s a file system of its own, on another disk, or have it make and remove files more slowly.",
			       title.s));
		return;
	}
	if (c->via == VIA_WRITEBACK && on_v1) {
		advice_add(
			a,
			phrase("No limit of cgroup v1 reaches writeback. Have %s write with O_DIRECT, or sync as it goes, and then cap it with %s; or have it write more slowly (rsync --bwlimit).",
			       title.s,
			       io_limit_names[IO_WRITE_BYTES].v1_file));
		return;
	}
	if (advice_is_kubelets(c->name))
		advice_add(
			a,
			phrase("Kubernetes has no limit on I/O. Give %s a volume on another disk, or keep it off this node with a podAntiAffinity.",
			       title.s));
	/* A cap by hand lasts as long as its cgroup, which a family lacks. */
	if (advice_is_kubelets(c->name) && !reached)
		return;
	if (mount && !reached)
		advice_add(
			a,
			phrase("%s is gone, or is not under the io controller: %s.",
			       title.s,
			       on_v1 ? phrase("make it a cgroup in %s", mount).s :
				       "write '+io +memory' to its parent's cgroup.subtree_control"));
	nr_steps = a->nr_steps;
	if (disk)
		cap_neighbour(a, v, disk->name, reached);
	if (a->nr_steps == nr_steps)
		advice_add(a, phrase("Cap the I/O of %s, with %s.", title.s,
				     on_v1 ? LIMIT_IO_V1 ".*" : LIMIT_IO_MAX));
}

/* What it would do without the limit is not known, so no higher value is sure to help. */
void advise_io_limit(struct advice *a, const struct verdict *v)
{
	struct path path = limit_cgroup(verdict_limit(v));
	struct phrase title =
		cgroup_title(a->meta, *path.s ? path.s : a->victim);
	struct io_setting set[IO_SETTINGS_MAX];
	int nr = *path.s ? settings_io(a->meta, path.s, set) : 0;

	if (nr <= 0)
		advice_add(
			a,
			phrase("Raise the I/O limit (%s) of %s or of its ancestor.",
			       v->chief ? basename(v->chief->name) :
					  LIMIT_IO_MAX,
			       title.s));
	for (int i = 0; i < nr; i++) {
		struct io_setting lifted = { set[i].disk, set[i].which };

		advice_add(
			a,
			phrase("Raise the cap on the %s for %s, or lift it: %s.",
			       word_cap(&set[i]).s, title.s,
			       propose(a, path.s, &lifted).s));
	}
}
