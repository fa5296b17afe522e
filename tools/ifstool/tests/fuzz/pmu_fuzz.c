// SPDX-License-Identifier: GPL-2.0-only
/* A PMU's format files, and the terms of an event of the software PMU. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "intp/perf.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	uint64_t config[3] = {};
	struct perf_spec spec;
	struct reason why;

	if (!pmu_place_bits(text, 0x15, config))
		assert(__builtin_popcountll(config[0] | config[1] |
					    config[2]) == 3);
	/* Terms name files: without dots, none is outside the PMUs' folder. */
	if (!strchr(text, '.'))
		pmu_event_parse(text, &spec, &why);
	free(text);
	return 0;
}
