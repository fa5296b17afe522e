// SPDX-License-Identifier: GPL-2.0-only
/* The boot parameter: all the files, or with cgroup_ifs=0 none at all. */
#include "lib/selftest.h"

#define CGROUPS 200

static bool enabled(void)
{
	return !booted_with("cgroup_ifs=0");
}

static void test_files(void)
{
	static const int files[HIERARCHIES] = { [V2] = 6, [V1] = 3 };
	struct cgroup *cg = cg_new("child");
	int hier;

	for (hier = 0; hier < HIERARCHIES; hier++) {
		if (!mounted(hier))
			continue;
		require_equal("files in the root",
			      count_files(cg_file(&root_cgroup, hier, "")),
			      enabled() ? files[hier] : 0);
		require_equal("files in a child",
			      count_files(cg_file(cg, hier, "")),
			      enabled() ? files[hier] : 0);
	}
}

static s64 percpu_bytes(void)
{
	return file_value("/proc/meminfo", "Percpu:") * 1024;
}

/* A cgroup's other per-CPU data is a few hundred bytes. */
static void test_memory(void)
{
	s64 bytes = percpu_bytes(), cpus = sysconf(_SC_NPROCESSORS_CONF);
	s64 other = 900, ours = enabled() ? 160 : 0;
	char name[16];
	int i;

	for (i = 0; i < CGROUPS; i++) {
		snprintf(name, sizeof(name), "%d", i);
		cg_new(name);
	}
	require_range("per-CPU bytes for each CPU and cgroup",
		      (percpu_bytes() - bytes) / CGROUPS / cpus, 0,
		      (other + ours) * (mounted(V1) + mounted(V2)));
}

/* With the accounting off, every hook must cope with cgroups that lack it. */
static void test_hooks_are_harmless(void)
{
	struct cgroup *cg = cg_new("victim");
	struct worker *w = worker_new(cg, cpu_at(0));
	struct worker *other = worker_new(cg, cpu_at(1));

	need_module();
	contend(other, "mutex us=5000 sleep=1", w, "mutex");
	contend(other, "rwsem_write us=5000 sleep=1", w, "rwsem_read");
	if (cpu_count() > 1)
		contend(other, "spinlock us=5000", w, "spinlock");
	worker_inject(w, "softirq us=100 nest_us=100");
	worker_wait(w);
	require_equal("softirqs", w->report.count, 1);
}

static const struct test tests[] = {
	{ "files", test_files },
	{ "memory", test_memory },
	{ "hooks_are_harmless", test_hooks_are_harmless },
};

int main(int argc, char **argv)
{
	return run_tests_anyway(tests, ARRAY_SIZE(tests), argc, argv);
}
