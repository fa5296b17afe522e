// SPDX-License-Identifier: GPL-2.0-only
/* Which disk is at the bottom of each block device, by sysfs. */
#include <sys/sysmacros.h>

#include "ebpf/tracer.h"
#include "util/file.h"
#include "util/proc_parse.h"

#define MAX_LAYERS 16

static dev_t number_of(const char *dir)
{
	uint64_t dev;

	return proc_parse_device(file_line(path_of("%s/dev", dir).s).s, &dev) ?
		       makedev(dev >> 32, (uint32_t)dev) :
		       0;
}

/* A volume on several disks has much the same users on each, so any one will do. */
static bool step_down(struct path *dir)
{
	if (!access(path_of("%s/partition", dir->s).s, F_OK)) {
		*dir = path_of("%s/..", dir->s);
		return true;
	}
	for_each_path(below, dir->s, "slaves/*") {
		*dir = path_of("%s", below.path);
		return true;
	}
	return false;
}

void devices_survey(struct tracer *tracer)
{
	for_each_path(device, "/sys/dev/block", "*") {
		struct path dir = path_of("%s", device.path);
		int layers = 0;

		while (layers < MAX_LAYERS && step_down(&dir))
			layers++;
		if (layers)
			tracer_stack_device(tracer, number_of(device.path),
					    number_of(dir.s));
	}
}
