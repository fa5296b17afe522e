// SPDX-License-Identifier: GPL-2.0-only
/* For LD_PRELOAD: the kernel seems to lack the tracepoint $NO_TRACEPOINT. */
#include <bpf/bpf.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

int bpf_raw_tracepoint_open(const char *name, int prog_fd)
{
	typeof(bpf_raw_tracepoint_open) *real = dlsym(RTLD_NEXT, __func__);
	const char *missing = getenv("NO_TRACEPOINT");

	if (name && missing && !strcmp(name, missing))
		return -ENOENT;
	return real(name, prog_fd);
}
