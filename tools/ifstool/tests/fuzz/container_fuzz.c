// SPDX-License-Identifier: GPL-2.0-only
/* The runtimes' files, and the names of the kubelet's logs. */
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup/private.h"
#include "tests/fuzz/fuzz.h"
#include "util/file.h"

#define ID "3f2a5c7e9b1d3f2a5c7e9b1d3f2a5c7e9b1d3f2a5c7e9b1d3f2a5c7e9b1d0042"

static const char *const dirs[] = {
	"var",
	"var/log",
	"var/log/pods",
	"var/log/containers",
	"var/lib",
	"var/lib/docker",
	"var/lib/docker/containers",
	("var/lib/docker/containers/" ID),
	"var/lib/containers",
	"var/lib/containers/storage",
	"var/lib/containers/storage/overlay-containers",
	"var/lib/nerdctl",
	"var/lib/nerdctl/0",
	"var/lib/nerdctl/0/names",
	"var/lib/nerdctl/0/names/default",
};
static struct path top = { "/tmp/ifstool-fuzz-XXXXXX" };

static void remove_tree(void)
{
	for (size_t i = ARRAY_SIZE(dirs); i--;)
		rmdir(sysroot_path("/%s", dirs[i]).s);
	rmdir(top.s);
}

static void make_tree(void)
{
	if (!mkdtemp(top.s))
		abort();
	sysroot_set(top.s);
	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++)
		mkdir(sysroot_path("/%s", dirs[i]).s, 0700);
	atexit(remove_tree);
}

static void scan(const struct path *file, const void *data, size_t size)
{
	int fd = open(file->s, O_WRONLY | O_CREAT | O_EXCL, 0600);
	struct host host = { .sysroot = top.s };

	if (fd < 0)
		return;
	if (write(fd, data, size) == (ssize_t)size) {
		assert(!strcmp(host_identify(&host, "docker/" ID).container_id,
			       ID));
		container_index_free(host.containers);
	}
	close(fd);
	unlink(file->s);
}

/* The first byte says which file the rest is, or is the name of. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct path file;
	int len = (int)size - 1;

	if (!*sysroot())
		make_tree();
	if (len < 1 || (!strchr("csn", *data) && memchr(data, '/', size)))
		return 0;
	if (*data == 'c')
		file = sysroot_path("/%s/config.v2.json", dirs[7]);
	else if (*data == 's')
		file = sysroot_path("/%s/containers.json", dirs[10]);
	else if (*data == 'n')
		file = sysroot_path("/%s/web", dirs[14]);
	else
		file = sysroot_path("/%s/%.*s", dirs[*data == 'p' ? 2 : 3], len,
				    data + 1);
	scan(&file, data + 1, len);
	return 0;
}
