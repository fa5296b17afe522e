/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of interference. The table is category_list.h. */
#ifndef MODEL_CATEGORY_H
#define MODEL_CATEGORY_H

#include "util/base.h"

#define CATEGORY_STOLEN 1U /* a part of "stolen"; these never overlap */
#define CATEGORY_NO_LOSS 2U /* more of it is not worse */
#define CATEGORY_NO_EVENTS 4U /* every source gives only a total */
#define CATEGORY_NOT_EXPORTED 8U /* it would swamp a sum over categories */
#define CATEGORY_STALL 16U /* overlaps neither "stolen" nor another of these */
/* Together they are what a cgroup lost. */
#define CATEGORY_LOST (CATEGORY_STOLEN | CATEGORY_STALL)

enum category_id {
#define CATEGORY(id, ...) id,
#include "model/category_list.h"
#undef CATEGORY
	CAT_KNOWN,
	/* The rest are for names that a newer kernel or a capture brings. */
	CAT_MAX = 24,
};

struct category {
	const char *name; /* that of an added one is users' text: escape it */
	const char *help; /* what one event is */
	unsigned int flags;
	/* A loss that has neither of these two gives the verdict "unexplained". */
	const char *verdict; /* in explain/causes.c */
	const char *part_of; /* the category that has its time and blame too */
	const char *column; /* in top, or NULL; categories may share one */
	int colour; /* of a part of "lost" in charts, from 1 to 8 */
	enum category_id id; /* only of a known one */
};

/* The known ones, then those added so far. */
extern struct category categories[CAT_MAX];
extern int nr_categories;

#define for_each_category(cat) for (int cat = 0; cat < nr_categories; cat++)

static inline const char *category_name(int cat)
{
	return categories[cat].name;
}

static inline bool category_is(int cat, unsigned int flag)
{
	return categories[cat].flags & flag;
}

/* Whether its time is a loss that no other category stands for. */
static inline bool category_is_cause(int cat)
{
	return !category_is(cat, CATEGORY_NO_LOSS) && !categories[cat].part_of;
}

/* Ignores letter case. Returns the category or -ENOENT. */
int category_find(const char *name);
/* Finds or adds @name. Returns -E2BIG if it is too long or one too many. */
int category_add(const char *name);
/* Drops the added names; for tests. */
void category_forget(void);

#endif
