/* SPDX-License-Identifier: GPL-2.0-only */
/* What doctor found, as text or JSON. */
#ifndef CMD_DOCTOR_PRINT_H
#define CMD_DOCTOR_PRINT_H

#include <stdio.h>

#include "model/category.h"
#include "util/msg.h"

#define CHECKUP_SOURCES 4
#define CHECKUP_DIRS 12

/* What a source may be able to do: each category, then these. */
enum {
	CHECKUP_CULPRITS = CAT_KNOWN,
	CHECKUP_TRIGGERS,
	CHECKUP_ABILITIES,
};

struct checkup_source {
	const char *name;
	bool works;
	struct reason why; /* not; or, if it works, a caveat or "" */
	struct reason lacks[CHECKUP_ABILITIES]; /* "" if it has that one */
};

/* A string that is NULL or empty is unknown. */
struct checkup {
	const char *kernel, *layout;
	const char *cgroup, *id, *runtime, *container, *pod, *namespace;
	struct checkup_dir {
		const char *hierarchy, *path;
	} dir[CHECKUP_DIRS];
	size_t nr_dirs;
	struct checkup_source source[CHECKUP_SOURCES];
	size_t nr_sources;
	const char *best; /* the first source that works */
	const char *no_perf; /* why perf events are refused; NULL if they open */
};

/* Both return 0 or -errno. */
int checkup_print(const struct checkup *checkup, FILE *out);
int checkup_print_json(const struct checkup *checkup, FILE *out);

#endif
