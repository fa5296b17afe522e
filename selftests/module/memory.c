// SPDX-License-Identifier: GPL-2.0-only
/* Stalls of the caller in the page allocator. */
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/shrinker.h>

#include "inject.h"

struct slow_cache {
	struct inject_job *job;
	struct task_struct *victim;
};

/* Takes blocks of that size until the allocator gives up. */
static void exhaust(unsigned int order, gfp_t effort)
{
	/* Waking kswapd would hand the work to it. */
	const gfp_t gfp = (GFP_KERNEL & ~__GFP_KSWAPD_RECLAIM) | __GFP_NOWARN;
	struct page *page, *next;
	LIST_HEAD(taken);

	while ((page = alloc_pages(gfp | effort, order)))
		list_add(&page->lru, &taken);
	list_for_each_entry_safe(page, next, &taken, lru)
		__free_pages(page, order);
}

int inject_huge_pages(struct inject_job *job)
{
	exhaust(PMD_ORDER, 0);
	return 0;
}

static unsigned long count_slowly(struct shrinker *shrinker,
				  struct shrink_control *sc)
{
	struct slow_cache *cache = shrinker->private_data;

	if (READ_ONCE(cache->victim) == current) {
		WRITE_ONCE(cache->victim, NULL);
		inject_tally_add(&cache->job->tally,
				 inject_burn(cache->job->us));
	}
	return 0;
}

int inject_reclaim(struct inject_job *job)
{
	struct shrinker *shrinker = shrinker_alloc(0, "ifs_inject");
	struct slow_cache cache = { job, current };

	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = count_slowly;
	shrinker->private_data = &cache;
	shrinker_register(shrinker);
	/* For a larger block, compaction would come in its place. */
	exhaust(PAGE_ALLOC_COSTLY_ORDER, __GFP_NORETRY);
	shrinker_free(shrinker);
	return cache.victim ?
		       inject_fail(job, -EAGAIN, "nothing was reclaimed") :
		       0;
}
