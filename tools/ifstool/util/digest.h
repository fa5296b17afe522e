/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Digests that tell whether two texts are equal, and against which no guess can
 * be tested: HMAC-SHA256 under a random key that stays in the user's state
 * folder. Without that file, the key lasts as long as the process.
 */
#ifndef UTIL_DIGEST_H
#define UTIL_DIGEST_H

#include "util/base.h"

/* "KEY:TEXT" in hexadecimal, where KEY tells one key from another. */
struct digest {
	char s[16 + 1 + 32 + 1];
};

/* Stores a key if the user has none. Call it before a digest that is kept. */
void digest_keep_key(void);

/* Returns 0, or -errno if there is no randomness for a key. */
int digest_text(struct digest *digest, const char *text);

/* Whether both are digests under one key. */
bool digest_comparable(const char *a, const char *b);

#endif
