// SPDX-License-Identifier: GPL-2.0-only
/* Takes every large block of free pages, so that the caller compacts for one more. */
#include <linux/gfp.h>
#include <linux/mm.h>

#include "inject.h"

int inject_huge_pages(struct inject_job *job)
{
	/* Waking kswapd would hand the work to it. */
	const gfp_t gfp = (GFP_KERNEL & ~__GFP_KSWAPD_RECLAIM) | __GFP_NOWARN;
	struct page *page, *next;
	LIST_HEAD(taken);

	while ((page = alloc_pages(gfp, PMD_ORDER)))
		list_add(&page->lru, &taken);
	list_for_each_entry_safe(page, next, &taken, lru)
		__free_pages(page, PMD_ORDER);
	return 0;
}
