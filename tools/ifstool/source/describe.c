// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "model/secret.h"
#include "source/describe.h"
#include "util/cpulist.h"
#include "util/file.h"

/* A fact that cannot be read is left out. */
static int describe_file(struct meta *meta, const char *key, const char *path)
{
	struct buffer text = {};
	int err = 0;

	if (!file_read(sysroot_path("%s", path).s, &text))
		err = meta_set(meta, key, "%.*s", (int)strcspn(text.data, "\n"),
			       text.data);
	buffer_free(&text);
	return err;
}

int source_describe_boot(bool show, struct meta *meta)
{
	struct meta raw = {};
	int err = describe_file(&raw, "cmdline", "/proc/cmdline");

	if (!err && raw.len)
		err = secret_record(meta, SECRET_CMDLINE, raw.item->value,
				    show);
	meta_free(&raw);
	return err;
}

int source_describe(const struct source *src, uint64_t interval_ns,
		    struct meta *meta)
{
	const struct source_ops *ops = src->ops;
	struct cpulist cpus;
	int err = meta_set(meta, "tool", "ifstool " IFSTOOL_VERSION);

	err = err ?: meta_set(meta, "source", "%s", ops->name);
	if (!err && ops->note)
		err = meta_set(meta, "source_note", "%s", ops->note);
	err = err   ?:
		      describe_file(meta, "kernel",
				    "/proc/sys/kernel/osrelease");
	if (!err && !cpulist_online(&cpus))
		err = meta_set(meta, "cpus", "%d", cpulist_count(&cpus));
	err = err ?: describe_file(meta, "host", "/proc/sys/kernel/hostname");
	return err ?: meta_set(meta, "interval_ns", "%" PRIu64, interval_ns);
}
