/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of interference. */
#ifndef MODEL_CATEGORY_H
#define MODEL_CATEGORY_H

#include "util/base.h"

/* In the order of the kernel's rows. */
enum category {
	CAT_SPINLOCK,
	CAT_MUTEX,
	CAT_SMT,
	CAT_RUNDELAY,
	CAT_WAKELAT,
	CAT_THROTTLE,
	CAT_SOFTIRQ,
	CAT_HARDIRQ,
	CAT_SLEEP,
	CAT_RWSEM,
	CAT_STEAL,
	CAT_KNOWN,
	/* The rest are for names that a newer kernel or a capture brings. */
	CAT_MAX = 24,
};

#define for_each_category(cat) for (int cat = 0; cat < category_count(); cat++)

/* CAT_KNOWN plus the names added so far. */
int category_count(void);

/* An added name is users' text: escape it. */
const char *category_name(int cat);

/* What one event is, as a phrase. */
const char *category_help(int cat);

/* Whether it is one of the five parts of "stolen", which never overlap. */
bool category_is_stolen(int cat);

/* Ignores letter case. Returns the category or -ENOENT. */
int category_find(const char *name);

/* Finds or adds @name. Returns -E2BIG if it is too long or one too many. */
int category_add(const char *name);

/* Drops the added names; for tests. */
void category_forget(void);

#endif
