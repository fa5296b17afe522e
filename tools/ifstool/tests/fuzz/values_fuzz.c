// SPDX-License-Identifier: GPL-2.0-only
/* Any text as an option's value, a cell or a name. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "capture/cell.h"
#include "capture/stamp.h"
#include "util/cpulist.h"
#include "util/parse.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_escapes(const char *text)
{
	struct buffer cell = {};

	cell_append(&cell, text);
	if (cell.data[0] != '"')
		assert(!strcmp(text_unescape(cell_trim(cell.data)), text));
	buffer_free(&cell);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), safe[16], grouping = 0;
	struct cpulist cpus;
	struct stamp stamp;
	uint64_t count;
	bool negative;
	double real;

	parse_time(text, &count);
	parse_size(text, &count);
	cpulist_parse(text, &cpus);
	stamp_parse(text, &stamp);
	cell_count(text, &grouping, &count, &negative, NULL);
	cell_real(text, &real, NULL);
	assert(!strpbrk(text_safe(safe, sizeof(safe), text), "\n\033"));
	check_escapes(text);
	free(text);
	return 0;
}
