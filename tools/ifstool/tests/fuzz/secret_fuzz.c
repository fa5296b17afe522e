// SPDX-License-Identifier: GPL-2.0-only
/* Any text as a command line: what is left of it has nothing more to hide. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "model/meta.h"
#include "tests/fuzz/fuzz.h"

static void hide_twice(enum secret which, const char *text)
{
	struct meta meta = {};

	meta_text(&meta, secret_key(which), text);
	assert(!secret_hide(&meta, which));
	assert(strlen(meta_get(&meta, secret_key(which))) <= strlen(text));
	assert(!secret_hide(&meta, which));
	/* A text that is long enough may have been clipped. */
	assert(strlen(text) >= 1000 ||
	       !secret_hides(meta_get(&meta, secret_rest_key(which))));
	meta_free(&meta);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	for (enum secret which = 0; text && which < NR_SECRETS; which++)
		hide_twice(which, text);
	free(text);
	return 0;
}
