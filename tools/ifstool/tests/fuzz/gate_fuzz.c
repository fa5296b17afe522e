// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/result.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	const struct subject subject = { 0 };
	const struct comparison nothing = { .subject = &subject };
	struct gate gate = { 0 };
	struct reason why;

	if (text && !gate_add(&gate, text, &why)) {
		assert(gate.rules->limit > 0 && isfinite(gate.rules->limit));
		/* No rule passes where nothing was measured. */
		assert(gate_judge(&gate, &nothing, &why) ||
		       gate.verdict == GATE_INCONCLUSIVE);
	}
	gate_free(&gate);
	free(text);
	return 0;
}
