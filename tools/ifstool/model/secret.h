/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A command and the kernel's command line can hold passwords, and captures and
 * reports are made to be shared. So each becomes two facts: KEY, with the part
 * that is safe to show, and KEY_rest, which stands for the other part.
 */
#ifndef MODEL_SECRET_H
#define MODEL_SECRET_H

#include "model/meta.h"

enum secret {
	SECRET_COMMAND, /* the program's name is safe */
	SECRET_CMDLINE, /* the boot parameters that bear on latency are */
	NR_SECRETS
};

enum secret_match {
	SECRET_SAME,
	SECRET_UNKNOWN,
	SECRET_DIFFERS
};

const char *secret_key(enum secret which);
const char *secret_rest_key(enum secret which);
bool secret_is_rest(const char *key);

/* For a writer: sets both facts, and with @show hides nothing. 0 or -ENOMEM. */
int secret_record(struct meta *meta, enum secret which, const char *text,
		  bool show);

/* For a reader: splits a KEY that an older file holds in full. 0 or -ENOMEM. */
int secret_hide(struct meta *meta, enum secret which);

/* These take the values of KEY_rest. */
bool secret_hides(const char *rest);
enum secret_match secret_compare(const char *a, const char *b);

/*
 * What to print for a fact. Never a digest: whoever could have us print that of
 * a file of theirs could test guesses.
 */
const char *secret_shown(const char *key, const char *value);

#endif
