// SPDX-License-Identifier: GPL-2.0-only
/* The names of containers, as the runtimes' files change under a long run. */
#include <unistd.h>

#include "tests/unit/mock_tree.h"

#define TAIL "000000000000000000000000000000000000000000000000000000000001"
#define DOCKER "d0c0" TAIL
#define PODMAN "90d0" TAIL
#define STEADY "57ed" TAIL

static void name_both(const char *docker, const char *podman)
{
	tree_write("/var/lib/docker/containers/" DOCKER "/config.v2.json",
		   "{\"Name\":\"/%s\"}", docker);
	tree_write("/var/lib/containers/storage/vfs-containers/containers.json",
		   "[{\"id\":\"" PODMAN "\",\"names\":[\"%s\"]}]", podman);
}

static void assert_name(struct host *host, const char *cgroup, const char *name)
{
	ck_assert_str_eq(host_identify(host, cgroup).container, name);
}

TEST(a_renamed_container_gets_its_new_name)
{
	struct host *host = tree_open();

	name_both("3f2a_web", "db-next");
	tree_write("/var/lib/docker/containers/" STEADY "/config.v2.json",
		   "{\"Name\":\"/steady\"}");
	tree_write(
		"/home/ann/.local/share/containers/storage/vfs-containers/containers.json",
		"[{\"id\":\"" STEADY "\",\"names\":[\"not-hers\"]}]");
	assert_name(host, "docker/" DOCKER, "3f2a_web");
	assert_name(host, "libpod-" PODMAN, "db-next");
	name_both("web", "db");
	sleep(1); /* the files are read at most once a second */
	assert_name(host, "docker/" DOCKER, "web");
	assert_name(host, "libpod-" PODMAN, "db");
	assert_name(host, "docker/" STEADY, "steady");
	tree_close(host);
}
