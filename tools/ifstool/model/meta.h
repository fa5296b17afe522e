/* SPDX-License-Identifier: GPL-2.0-only */
/* What describes a run, as keys and values in order of arrival. */
#ifndef MODEL_META_H
#define MODEL_META_H

#include "util/text.h"

/* Why a recording ended before its time: a signal's name, or META_REMOVED. */
#define META_STOPPED "stopped"
#define META_REMOVED "cgroup removed"
/* The keys "no_culprits", "no_smt" and so on say why that was not measured. */
#define META_ABSENT "no_"

/* "setting:/a/b/cpu.max" holds what that file did when it was first needed. */
#define META_SETTING "setting:"
/* "setting:disk:254:0" holds that device's name. */
#define META_DISK META_SETTING "disk:"

/* "gap:FROM" holds "TO CAUSE" for a time that was not recorded. */
#define META_GAP "gap:"
#define META_UNRECORDED "unrecorded_ns"
/* "note:NAME" holds what else a reader should know of a history's range. */
#define META_NOTE "note:"

#define META_LITERAL \
	1U /* a small number or a boolean, which JSON does not quote */
#define META_MUST_MATCH 2U /* runs that differ in it cannot be compared */

struct meta_item {
	char *key;
	char *value; /* NULL: unknown, which only a probe records */
	unsigned int flags;
	uint32_t hash; /* of the key: a node has thousands, much alike */
};

/*
 * Start it zeroed. Calls that grow it return @err, so the last check will do.
 */
struct meta {
	struct meta_item *item;
	size_t len, cap;
	int err; /* -ENOMEM once something could not be added */
};

/* Each adds or replaces @key. */
int meta_put(struct meta *meta, const char *key, const char *value,
	     unsigned int flags);
__printf(3, 4) int meta_set(struct meta *meta, const char *key, const char *fmt,
			    ...);
/* Sets each key of @from in @to, which keeps its others. */
int meta_copy(struct meta *to, const struct meta *from);
/* Each is NULL if it was not recorded. */
struct meta_item *meta_find(const struct meta *meta, const char *key);
const char *meta_get(const struct meta *meta, const char *key);
/* "vda" for "254:0" if that was recorded, else @number. @meta may be NULL. */
const char *meta_disk_name(const struct meta *meta, const char *number);
/* The last item takes its place. */
void meta_remove(struct meta *meta, const char *key);
/* A gap or a note in words; "" for any other item. */
struct phrase meta_caveat(const struct meta_item *item);
void meta_free(struct meta *meta);

#define meta_text(meta, key, text) meta_put(meta, key, text, 0)
#define meta_bool(meta, key, is) \
	meta_put(meta, key, (is) ? "true" : "false", META_LITERAL)
#define meta_int(meta, key, n) \
	meta_put(meta, key, short_text("%d", n).s, META_LITERAL)
#define meta_u64(meta, key, n) meta_set(meta, key, "%" PRIu64, (uint64_t)(n))
#define meta_maybe(meta, key, known, n) \
	((known) ? meta_u64(meta, key, n) : meta_text(meta, key, NULL))

/*
 * A command and the kernel's command line can hold passwords, and captures and
 * reports are made to be shared. So each becomes two facts: KEY, with the part
 * that is safe to show, and KEY_rest, which stands for the other part.
 */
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
