// SPDX-License-Identifier: GPL-2.0-only
/* cpu.stat, pressure files and schedstat. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "cgroup/target.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	uint64_t ns;

	if (!cpu_stat_parse_throttled(text, &ns))
		assert(strstr(text, "throttled_"));
	if (!cpu_stat_parse_pressure(text, "some", &ns))
		assert(ns % 1000 == 0);
	cpu_stat_parse_schedstat(text, &(struct schedstat){});
	free(text);
	return 0;
}
