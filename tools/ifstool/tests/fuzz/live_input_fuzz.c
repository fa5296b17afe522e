// SPDX-License-Identifier: GPL-2.0-only
/* Triggers, moments and addresses as typed, and names as Prometheus labels. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "export/http.h"
#include "output/exposition.h"
#include "source/source.h"
#include "tests/fuzz/fuzz.h"
#include "util/moment.h"

/* A label that decodes to its name cannot be shared by two names. */
static void check_label(const char *name)
{
	struct exposition x = {};
	const char *c;

	if (!exposition_label(&x, "k", name))
		return;
	for (c = strchr(x.labels.data, '"') + 1; *c != '"'; name++) {
		char hex[3] = {};
		long byte;

		assert((unsigned char)*c >= ' ');
		c += *c == '\\';
		if (!strncmp(c, "\\x", 2) &&
		    strspn(c + 2, "0123456789abcdef") >= 2)
			memcpy(hex, c + 2, 2);
		byte = strtol(hex, NULL, 16);
		if (*hex && (byte < ' ' || byte >= 0x7f || byte == '\\')) {
			assert(*name == (char)byte);
			c += 4;
		} else {
			assert(*name == *c);
			c++;
		}
	}
	assert(!*name && !c[1]);
	buffer_free(&x.labels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct http_address address;
	struct trigger_spec spec;
	struct moment moment;

	msg_set_silent(true);
	if (!trigger_parse(text, &spec, NULL))
		assert(spec.cat < CAT_KNOWN && spec.min_ns &&
		       spec.window_ns <= TRIGGER_MAX_WINDOW_NS);
	if (!moment_parse(text, &moment))
		moment_offset(&moment, INT64_MAX / 4);
	http_parse_address(text, &address);
	check_label(text);
	free(text);
	return 0;
}
