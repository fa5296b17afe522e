// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a capture: no crash, and time never runs backwards. */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/capture.h"
#include "tests/fuzz/fuzz.h"

static int on_sample(void *ctx, struct capture_cgroup *cg,
		     const struct snapshot *now, const struct snapshot *delta)
{
	assert(!delta == (cg->samples == 1));
	assert(cg->sum.span_ns == now->mono_ns - cg->first_mono_ns);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("capture", 0);
	struct capture capture = {};
	struct reason why = {};
	char path[32];

	/* Warnings would bury the fuzzer's own output. */
	msg_set_silent(true);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (write(fd, data, size) != (ssize_t)size)
		__builtin_trap();
	if (capture_read(&capture, path, on_sample, NULL, &why))
		assert(why.text[0]);
	else
		assert(capture.nr_cgroups && capture.cgroup[0]->samples);
	for (size_t i = 0; i < capture.nr_cgroups; i++)
		snapshot_settle(&capture.cgroup[i]->sum);
	capture_free(&capture);
	category_forget();
	close(fd);
	return 0;
}
