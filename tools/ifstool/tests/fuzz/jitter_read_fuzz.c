// SPDX-License-Identifier: GPL-2.0-only
/* The probes' JSON Lines. */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compare/load.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("jsonl", 0);
	struct reason why = {};
	struct timeline *rec;
	char path[32];

	if (write(fd, data, size) != (ssize_t)size)
		__builtin_trap();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	jitter_read_detect(path);
	if (jitter_read(path, 4, &rec, &why))
		assert(!rec && why.text[0]);
	else
		assert(rec->nr_steps && rec->nr_columns <= 4);
	timeline_free(rec);
	close(fd);
	return 0;
}
