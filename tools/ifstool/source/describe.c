// SPDX-License-Identifier: GPL-2.0-only

#include "source/source.h"
#include "util/cpulist.h"

/* A fact that cannot be read is left out. */
static void describe_file(struct meta *meta, const char *key, const char *path)
{
	struct phrase line = file_line(sysroot_path("%s", path).s);

	if (*line.s)
		meta_text(meta, key, line.s);
}

int source_describe_boot(bool show, struct meta *meta)
{
	DEFINE_BUFFER(text);
	int err = 0;

	if (!file_read(sysroot_path("/proc/cmdline").s, &text))
		err = secret_record(meta, SECRET_CMDLINE,
				    strsep(&(char *){ text.data }, "\n"), show);
	return err;
}

int source_describe(const struct source *src, uint64_t interval_ns,
		    struct meta *meta)
{
	struct cpulist cpus;

	meta_text(meta, "tool", "ifstool " IFSTOOL_VERSION);
	meta_text(meta, "source", src->ops->name);
	if (src->ops->note)
		meta_text(meta, "source_note", src->ops->note);
	describe_file(meta, "kernel", "/proc/sys/kernel/osrelease");
	if (!cpulist_online(&cpus))
		meta_set(meta, "cpus", "%d", cpulist_count(&cpus));
	describe_file(meta, "host", "/proc/sys/kernel/hostname");
	meta_u64(meta, "interval_ns", interval_ns);
	if (src->no_culprits)
		meta_text(meta, META_ABSENT "culprits", src->no_culprits);
	for (int cat = 0; cat < CAT_KNOWN; cat++)
		if (src->absent[cat])
			meta_text(
				meta,
				phrase(META_ABSENT "%s", category_name(cat)).s,
				src->absent[cat]);
	return meta->err;
}
