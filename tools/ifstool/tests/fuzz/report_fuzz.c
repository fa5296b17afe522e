// SPDX-License-Identifier: GPL-2.0-only
/* Whatever the readers accept, every output must survive. A form feed parts the sides. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compare/load.h"
#include "compare/words.h"
#include "model/category.h"
#include "report/report.h"
#include "tests/fuzz/fuzz.h"

static void render(struct result *result)
{
	const struct strings all = { 0 };
	FILE *out = fopen("/dev/null", "we");

	html_write(result, NULL, out);
	gnuplot_write(result, GNUPLOT_SVG, out);
	if (result->all.nr_sides == NR_SIDES) {
		diff_print(result, &all, DIFF_TABLE, out);
		diff_print(result, &all, DIFF_MARKDOWN, out);
		diff_print(result, &all, DIFF_JSON, out);
	}
	fclose(out);
}

static const char *as_file(int side, const uint8_t *data, size_t size)
{
	static char paths[NR_SIDES][32];
	static int fds[NR_SIDES];

	if (!fds[side])
		fds[side] = memfd_create("capture", MFD_CLOEXEC);
	if (ftruncate(fds[side], 0) ||
	    pwrite(fds[side], data, size, 0) != (ssize_t)size)
		abort();
	snprintf(paths[side], sizeof(paths[side]), "/proc/self/fd/%d",
		 fds[side]);
	return paths[side];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *end = data + size, *middle = memchr(data, '\f', size);
	struct runs_request request = { .columns = 16, .many = true };
	struct result result = { 0 };
	struct reason why;

	request.path[SIDE_BASE] =
		as_file(SIDE_BASE, data, (middle ?: end) - data);
	if (middle)
		request.path[SIDE_CURR] =
			as_file(SIDE_CURR, middle + 1, end - middle - 1);
	if (runs_load(&result.all, &request, &why) ||
	    result_draw(&result, PER_SECOND, &why))
		assert(why.text[0]);
	else
		render(&result);
	result_free(&result);
	category_forget();
	return 0;
}
