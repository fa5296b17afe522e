// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "cgroup/path.h"
#include "tests/unit/unit.h"
#include "util/text.h"

#define ID "3f2a5c7e9b1d3f2a5c7e9b1d3f2a5c7e9b1d3f2a5c7e9b1d3f2a5c7e9b1d0042"
#define UID "0a1b2c3d-1111-2222-3333-444455556666"
#define SLICE "kubepods-burstable-pod0a1b2c3d_1111_2222_3333_444455556666.slice"

TEST(containers_are_known_under_each_runtime_and_driver)
{
	static const char *const cases[][3] = {
		{ "/docker/" ID, "docker", "" },
		{ "/system.slice/docker-" ID ".scope", "docker", "" },
		{ "/libpod_parent/libpod-" ID, "podman", "" },
		{ "/machine.slice/libpod-" ID ".scope", "podman", "" },
		{ "/system.slice/nerdctl-" ID ".scope", "containerd", "" },
		{ "/kubepods/burstable/pod" UID "/" ID, "", UID },
		{ "/kubepods/pod" UID "/crio-" ID, "cri-o", UID },
		{ "/" SLICE "/crio-" ID ".scope", "cri-o", UID },
		{ "/" SLICE "/cri-containerd-" ID ".scope", "containerd", UID },
		{ "/" SLICE ":cri-containerd:" ID, "containerd", UID },
	};
	struct cgroup_owner owner;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cgroup_path_owner(cases[i][0], &owner);
		ck_assert_msg(owner.is_container, "%s", cases[i][0]);
		ck_assert_str_eq(owner.id, ID);
		ck_assert_str_eq(owner.runtime, cases[i][1]);
		ck_assert_str_eq(owner.pod_uid, cases[i][2]);
	}
}

TEST(decoys_are_no_containers)
{
	static const char *const decoys[] = {
		"/system.slice/var-lib-docker-containers-" ID "-shm.mount",
		"/system.slice/run-docker-" ID ".mount",
		"/system.slice/docker-" ID ".mount",
		"/" SLICE "/crio-conmon-" ID ".scope",
		"/machine.slice/libpod-conmon-" ID ".scope",
		"/docker/0" ID,
		"/docker/" ID "0",
	};
	struct cgroup_owner owner;

	for (size_t i = 0; i < ARRAY_SIZE(decoys); i++) {
		cgroup_path_owner(decoys[i], &owner);
		ck_assert_msg(!owner.id[0], "%s", decoys[i]);
	}
}

TEST(a_child_of_a_container_lies_within_it)
{
	struct cgroup_owner owner;

	cgroup_path_owner("/machine.slice/libpod-" ID ".scope/container",
			  &owner);
	ck_assert_str_eq(owner.id, ID);
	ck_assert(!owner.is_container);
}

TEST(a_pod_on_a_node_in_docker_is_not_that_node)
{
	struct cgroup_owner owner;

	cgroup_path_owner("/docker/" ID "/kubepods/pod" UID, &owner);
	ck_assert(owner.is_pod);
	ck_assert_str_eq(owner.id, "");
}

TEST(a_process_path_keeps_its_colons_and_spaces)
{
	char line[] = "4:cpu,cpuacct:/a b/x.slice:cri-containerd:y\n";
	char other[] = "5:cpuset_v2,rdma:/a\n";
	struct cgroup_line entry;

	ck_assert(cgroup_path_parse_pid(line, &entry));
	ck_assert_str_eq(entry.path, "/a b/x.slice:cri-containerd:y");
	ck_assert_uint_eq(entry.hiers, 1U << HIER_CPU | 1U << HIER_CPUACCT);
	ck_assert(!cgroup_path_parse_pid(other, &entry));
}

TEST(a_mount_goes_by_its_type_and_is_unescaped)
{
	char line[] =
		"1 2 0:3 /r\\134 /a\\040b rw shared:1 master:2 - cgroup none rw,cpuset\n";
	char named_so[] = "1 2 0:3 / /a rw - tmpfs cgroup2 rw,cpu\n";
	struct cgroup_line entry;

	ck_assert(cgroup_path_parse_mount(line, &entry));
	ck_assert_str_eq(entry.path, "/r\\");
	ck_assert_str_eq(entry.dir, "/a b");
	ck_assert_uint_eq(entry.hiers, 1U << HIER_CPUSET);
	ck_assert(!cgroup_path_parse_mount(named_so, &entry));
}

TEST(below_compares_whole_components)
{
	ck_assert_str_eq(cgroup_path_below("/a/b", "/a"), "/b");
	ck_assert_str_eq(cgroup_path_below("/a", "/a"), "");
	ck_assert_str_eq(cgroup_path_below("/a", "/"), "/a");
	ck_assert_ptr_null(cgroup_path_below("/ab", "/a"));
}

TEST(cleaning_keeps_just_the_names)
{
	static const char *const parts[] = { "", ".", "a", "...", "..b", ".." };
	uint64_t seed = 1;

	for (int trial = 0; trial < 2000; trial++) {
		char path[64] = "", want[64] = "/";
		char *in = path, *out = want;
		bool escapes = false;

		for (uint64_t n = unit_random(&seed) % 8; n; n--) {
			size_t i = unit_random(&seed) % ARRAY_SIZE(parts);

			in += sprintf(in, "%s%s", parts[i], n > 1 ? "/" : "");
			if (i >= 2)
				out += sprintf(out, "/%s", parts[i]);
			escapes |= i == 5;
		}
		ck_assert_int_eq(cgroup_path_clean(path), !escapes);
		if (!escapes)
			ck_assert_str_eq(path, want + 1);
	}
}

TEST(a_workload_is_the_pod_or_else_the_innermost_unit)
{
	static const char *const cases[][2] = {
		{ "kubepods/pod" UID, "/" ID },
		{ "/kubepods.slice/" SLICE, "/cri-containerd-" ID ".scope/a" },
		{ "docker/" ID "/kubepods/pod" UID, "/" ID },
		{ "docker/" ID, "/init" },
		{ "/system.slice/db.service", "" },
		{ "user.slice/user@1000.service/app.slice/a.scope", "/b" },
		{ "", "system.slice" },
		{ "", "shop/podcasts/service" },
		{ "", "/" },
	};

	array_for_each(c, cases, ARRAY_SIZE(cases))
		ck_assert_uint_eq(cgroup_path_workload(
					  phrase("%s%s", (*c)[0], (*c)[1]).s),
				  strlen((*c)[0]));
}
