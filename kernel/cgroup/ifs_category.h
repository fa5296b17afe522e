/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What follows from the list of categories. Only some have a histogram or
 * culprits, and those are large, so their arrays are indexed by slot: the
 * number of earlier categories that have one too.
 */
#ifndef _CGROUP_IFS_CATEGORY_H
#define _CGROUP_IFS_CATEGORY_H

#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/cgroup_ifs.h>

#define IFS_HAS_EVENTS BIT(0)
#define IFS_HAS_CULPRITS BIT(1)
#define IFS_IS_RESOURCE BIT(2)

struct ifs_category_desc {
	enum ifs_category id;
	unsigned int flags;
	const char *name;
};

extern const struct ifs_category_desc ifs_categories[IFS_NR_CATEGORIES];

/* The flags again, as constants with a bit for each category. */
/* clang-format off */
enum {
#define IFS_CATEGORY(id, flags, ...) -(!!((flags) & IFS_HAS_EVENTS) << (id))
	IFS_HIST_MASK = -(0
#include <linux/cgroup_ifs_list.h>
	),
#undef IFS_CATEGORY
#define IFS_CATEGORY(id, flags, ...) -(!!((flags) & IFS_HAS_CULPRITS) << (id))
	IFS_TABLE_MASK = -(0
#include <linux/cgroup_ifs_list.h>
	),
#undef IFS_CATEGORY
#define IFS_CATEGORY(id, flags, ...) -(!!((flags) & IFS_IS_RESOURCE) << (id))
	IFS_RESOURCE_MASK = -(0
#include <linux/cgroup_ifs_list.h>
	),
#undef IFS_CATEGORY
	IFS_NR_HISTS = HWEIGHT32(IFS_HIST_MASK),
	IFS_NR_TABLES = HWEIGHT32(IFS_TABLE_MASK),
	IFS_NR_CPU_TABLES = HWEIGHT32(IFS_TABLE_MASK & ~IFS_RESOURCE_MASK),
};
/* clang-format on */

static_assert(IFS_NR_CATEGORIES < 32, "sets of categories are ints");
static_assert(!(IFS_TABLE_MASK & ~IFS_HIST_MASK), "only events are blamed");
static_assert((IFS_RESOURCE_MASK & -IFS_RESOURCE_MASK) >
		      (IFS_TABLE_MASK & ~IFS_RESOURCE_MASK),
	      "only the first slots have a stride");

static __always_inline bool ifs_has_hist(enum ifs_category cat)
{
	return IFS_HIST_MASK & BIT(cat);
}

static __always_inline bool ifs_has_table(enum ifs_category cat)
{
	return IFS_TABLE_MASK & BIT(cat);
}

/* A constant @cat that would index past the array fails the build. */
static __always_inline unsigned int ifs_slot(u32 mask, enum ifs_category cat)
{
	BUILD_BUG_ON(statically_true(!(mask & BIT(cat))));
	return hweight32(mask & (BIT(cat) - 1));
}

#define ifs_hist_slot(cat) ifs_slot(IFS_HIST_MASK, cat)
#define ifs_table_slot(cat) ifs_slot(IFS_TABLE_MASK, cat)

#endif /* _CGROUP_IFS_CATEGORY_H */
