// SPDX-License-Identifier: GPL-2.0-only
/* Any text as each of the kernel's files. */
#include <stdlib.h>
#include <string.h>

#include "source/kernel/kernel.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int file = 0; file < 3; file++) {
		char *text = strndup((const char *)data, size);
		struct snapshot reading = {};
		const char *odd_line;

		if (file == 0)
			kernel_parse_raw(text, &reading);
		else if (file == 1)
			kernel_parse_culprits(text, &reading);
		else
			kernel_parse_stat(text, &reading, &odd_line);
		kernel_fold_unknown_kinds(&reading);
		snapshot_free(&reading);
		category_forget();
		free(text);
	}
	return 0;
}
