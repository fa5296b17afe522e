// SPDX-License-Identifier: GPL-2.0-only
/* Lines of mountinfo and /proc/PID/cgroup, and the paths in them. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "cgroup/path.h"
#include "tests/fuzz/fuzz.h"

static void check_pod(const char *path)
{
	struct pod_place place = pod_place(path);
	size_t len = strlen(path);
	bool scheduled;

	assert(place.group_len <= len && place.family_len <= len &&
	       place.pod_len <= len);
	assert(!place.pod_len ||
	       (*place.qos && place.group_len < place.pod_len));
	assert(!*pod_family_name(path).s || place.family_len == len);
	assert(pod_stem(path, &scheduled) < len + !len);
}

static void check_path(char *path)
{
	struct cgroup_owner owner;
	const char *rest = path;

	check_pod(path);
	assert(cgroup_path_workload(path) <= strlen(path));
	cgroup_path_owner(path, &owner);
	assert(!owner.id[0] ||
	       (cgroup_path_is_id(owner.id) && strstr(path, owner.id)));
	assert(!owner.is_container || (owner.id[0] && !owner.is_pod));
	cgroup_path_skip_up(&rest);
	assert(!cgroup_path_below(rest, "/.."));
	if (cgroup_path_clean(path))
		assert(*path != '/' && !strstr(path, "//") &&
		       !strstr(path, "/../"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int use = 0; use < 3; use++) {
		char *text = strndup((const char *)data, size);
		struct cgroup_line line;

		if (use == 0)
			check_path(text);
		else if (use == 1 ? cgroup_path_parse_mount(text, &line) :
				    cgroup_path_parse_pid(text, &line))
			check_path(line.path);
		free(text);
	}
	return 0;
}
