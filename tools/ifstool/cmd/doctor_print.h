/* SPDX-License-Identifier: GPL-2.0-only */
/* What doctor found, as text or JSON. */
#ifndef CMD_DOCTOR_PRINT_H
#define CMD_DOCTOR_PRINT_H

#include <stdio.h>

#include "model/category.h"
#include "util/msg.h"

#define DOCTOR_SOURCES 4
#define DOCTOR_DIRS 12

/* What a source may be able to do: each category, then these. */
enum {
	DOCTOR_CULPRITS = CAT_KNOWN,
	DOCTOR_TRIGGERS,
	DOCTOR_ABILITIES,
};

struct doctor_source {
	const char *name;
	bool works;
	struct reason why; /* not; or, if it works, a caveat or "" */
	struct reason lacks[DOCTOR_ABILITIES]; /* "" if it has that one */
};

/* A string that is NULL or empty is unknown. */
struct diagnosis {
	const char *kernel, *layout;
	const char *cgroup, *id, *runtime, *container, *pod, *namespace;
	struct doctor_dir {
		const char *hierarchy, *path;
	} dir[DOCTOR_DIRS];
	size_t nr_dirs;
	struct doctor_source source[DOCTOR_SOURCES];
	size_t nr_sources;
	const char *best; /* the first source that works */
	const char *no_perf; /* why perf events are refused; NULL if they open */
};

/* Both return 0 or -errno. */
int doctor_print(const struct diagnosis *found, FILE *out);
int doctor_print_json(const struct diagnosis *found, FILE *out);

#endif
