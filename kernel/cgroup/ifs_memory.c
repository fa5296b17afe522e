// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who made a task stall for memory
 *
 * First comes the limit: a memory cgroup's, or the node's. Reclaim names it. For
 * a page that was evicted some time ago it is inferred, as the nearest limit that
 * is full or has lately been reclaimed for.
 *
 * Then who grew under that limit. Growth harms only once something must go to
 * make room, so it counts only under a limit that is short. That leaves out a
 * cgroup that is only large.
 *
 * A stream through the cache displaces others without getting larger, so it answers
 * for what it reclaims; or on the node, where kswapd does that in bulk, for what it
 * adds. So does a task that is reading back what it lost, but that weighs less, and
 * for its own stalls nothing. Other memory is taken and freed all the time, and
 * whoever meets the limit is seldom the one who filled it. There, growth is a memory
 * cgroup's rise above its recent peak, seen once for each batch of charges; or that
 * of a process that has none, seen whenever it finds the node short.
 *
 * Others answer in full once they have displaced an eighth of what the victim
 * holds. The rest, and the victim's own growth, stays with the limit.
 */
#include <linux/memcontrol.h>
#include <linux/mm.h>

#include "ifs_resource.h"

#define IFS_GROWTH_GRAIN_NS (2 * NSEC_PER_SEC)
/* For how long another cgroup's growth counts; and the victim's own, or regrowth. */
#define IFS_GROWTH_NS (600 * NSEC_PER_SEC)
#define IFS_RECENT_NS (30 * NSEC_PER_SEC)
#define IFS_REGROWTH_PART 4
#define IFS_HARMFUL_PART 8
/* Older growth does not count once there is this many times what is harmful. */
#define IFS_ENOUGH_TIMES 16
/* One charge can take several reclaims, with no refault between them. */
#define IFS_THRASH_RECLAIMS 4
/* All CPUs write the node's ring, so one page of cache in so many is noted. */
#define IFS_CACHE_STRIDE 16UL
#define IFS_GAUGES 2048
#define IFS_PROCESS_GAUGES 64
#define IFS_LATELY_JIFFIES (10 * HZ)

/**
 * struct ifs_gauge - what has lately gone on in a memory cgroup, or a process
 * @serial_nr: of its css, or its PID
 * @peak: the most that it has held in this period
 * @last_peak: and in the one before
 * @period_end: in jiffies
 * @short_until: until then its limit passes for short, after a reclaim
 *
 * Any CPU writes any of them, without a lock. A race counts one batch twice, or
 * hides a rise for two periods. Two cgroups that take turns at one gauge are not
 * seen to rise.
 */
static struct ifs_gauge {
	u64 serial_nr;
	unsigned long peak, last_peak;
	u64 period_end, short_until;
} ifs_gauges[IFS_GAUGES], ifs_process_gauges[IFS_PROCESS_GAUGES],
	ifs_node_gauge;

static u64 ifs_growth_id(enum ifs_usage_kind kind, struct mem_cgroup *memcg)
{
	return ifs_usage_id(kind, memcg ? cgroup_id(memcg->css.cgroup) : 0);
}

/* Growth from before a break would stand in for what went unseen during it. */
static u64 ifs_ago(u64 ns)
{
	return max(ifs_elapsed(ns, local_clock()), READ_ONCE(ifs_blame_since));
}

/*
 * A folio has no mark for every refault, so the task's last one stands for it.
 * The marks that there are cover a folio that another task is reading.
 */
bool __cgroup_ifs_folio_wait_begin(struct folio *folio)
{
	if (folio_test_uptodate(folio) ||
	    !(current->ifs.resource.refaults || folio_test_workingset(folio) ||
	      folio_test_active(folio) || folio_test_swapcache(folio)))
		return false;
	return __cgroup_ifs_memstall_begin(IFS_MEMSTALL_EVICTED, NULL);
}

static void ifs_note_pages(struct mem_cgroup *memcg, u64 key, bool again,
			   unsigned long pages)
{
	ifs_usage_note(ifs_growth_id(again ? IFS_USAGE_REGROWTH :
					     IFS_USAGE_GROWTH,
				     memcg),
		       key | IFS_INFERRED,
		       again ? DIV_ROUND_UP(pages, IFS_REGROWTH_PART) : pages,
		       IFS_GROWTH_GRAIN_NS);
}

/* NULL for the root, whose pages are not counted. Needs RCU. */
static struct mem_cgroup *ifs_memcg_of(struct task_struct *p)
{
	struct mem_cgroup *memcg =
		mem_cgroup_disabled() ? NULL : mem_cgroup_from_task(p);

	return memcg && !mem_cgroup_is_root(memcg) ? memcg : NULL;
}

/* Going to swap and coming back is no change. */
static unsigned long ifs_pages_owned(struct mem_cgroup *memcg)
{
	unsigned long pages = page_counter_read(&memcg->memory);

	return cgroup_subsys_on_dfl(memory_cgrp_subsys) ?
		       pages + page_counter_read(&memcg->swap) :
		       max(pages, page_counter_read(&memcg->memsw));
}

static struct ifs_gauge *ifs_gauge_slot(struct mem_cgroup *memcg)
{
	return &ifs_gauges[memcg->css.id % IFS_GAUGES];
}

static struct ifs_gauge *ifs_claim_gauge(struct ifs_gauge *gauge, u64 serial_nr,
					 unsigned long pages)
{
	if (READ_ONCE(gauge->serial_nr) != serial_nr) {
		WRITE_ONCE(gauge->peak, pages);
		WRITE_ONCE(gauge->last_peak, 0);
		WRITE_ONCE(gauge->short_until, 0);
		WRITE_ONCE(gauge->serial_nr, serial_nr);
	}
	return gauge;
}

static struct ifs_gauge *ifs_gauge_of(struct mem_cgroup *memcg)
{
	return ifs_claim_gauge(ifs_gauge_slot(memcg), memcg->css.serial_nr,
			       ifs_pages_owned(memcg));
}

/* How far @pages is above the peak, since the last call. */
static unsigned long ifs_take_rise(struct ifs_gauge *gauge, unsigned long pages)
{
	unsigned long peak = READ_ONCE(gauge->peak);
	unsigned long highest = max(peak, READ_ONCE(gauge->last_peak));
	u64 now = get_jiffies_64(), end = READ_ONCE(gauge->period_end);

	/* After a whole period with no charge, only what it has kept is a peak. */
	if (now >= end + IFS_LATELY_JIFFIES) {
		highest = min(highest, pages);
		peak = highest;
	}
	if (now >= end) {
		WRITE_ONCE(gauge->period_end, now + IFS_LATELY_JIFFIES);
		WRITE_ONCE(gauge->last_peak, peak);
		peak = 0;
	}
	if (pages > peak)
		WRITE_ONCE(gauge->peak, pages);
	return pages - min(pages, highest);
}

/* What the caller's process has taken since it was last seen here. */
static unsigned long ifs_take_process_rise(void)
{
	struct mm_struct *mm = current->mm;
	unsigned long pages;

	if (!mm)
		return 0;
	pages = get_mm_counter(mm, MM_ANONPAGES) +
		get_mm_counter(mm, MM_SHMEMPAGES) +
		get_mm_counter(mm, MM_SWAPENTS);
	return ifs_take_rise(
		ifs_claim_gauge(
			&ifs_process_gauges[current->tgid % IFS_PROCESS_GAUGES],
			current->tgid, pages),
		pages);
}

static bool ifs_is_short(struct mem_cgroup *memcg)
{
	struct ifs_gauge *gauge = memcg ? ifs_gauge_slot(memcg) :
					  &ifs_node_gauge;

	return time_is_after_jiffies64(READ_ONCE(gauge->short_until)) &&
	       (!memcg || READ_ONCE(gauge->serial_nr) == memcg->css.serial_nr);
}

/* The nearest limit at or above @memcg that is short; else NULL. Needs RCU. */
static struct mem_cgroup *ifs_find_short(struct mem_cgroup *memcg)
{
	unsigned int levels = IFS_LIMIT_LEVELS;

	while (memcg && !ifs_is_short(memcg))
		memcg = --levels ? parent_mem_cgroup(memcg) : NULL;
	return memcg;
}

static void ifs_note_cached(struct folio *folio, bool refault)
{
	unsigned long pages = folio_nr_pages(folio);

	if (!ifs_is_short(NULL) || !ifs_in_user_task() ||
	    ifs_draw(folio_pfn(folio) + folio->index, IFS_CACHE_STRIDE) >=
		    pages)
		return;

	guard(rcu)();
	/* Under a nearer limit, it takes the place of what was there. */
	if (!ifs_find_short(ifs_memcg_of(current)))
		ifs_note_pages(NULL, ifs_user_key() | IFS_VIA_KSWAPD, refault,
			       max(pages, IFS_CACHE_STRIDE));
}

/* @folio is locked, which keeps it in its mapping. */
void __cgroup_ifs_folio_added(struct folio *folio, bool refault)
{
	current->ifs.resource.refaults = refault ? IFS_THRASH_RECLAIMS : 0;
	current->ifs.resource.flags |= IFS_CACHED;
	if (ifs_blame_active()) {
		ifs_use_mapping(folio->mapping);
		ifs_note_cached(folio, refault);
	}
}

void __cgroup_ifs_charged(unsigned long batch)
{
	struct ifs_resource *res = &current->ifs.resource;
	struct mem_cgroup *memcg;
	unsigned long rise;
	bool cached;

	if (!ifs_in_user_task())
		return;
	cached = res->flags & IFS_CACHED;
	res->flags &= ~IFS_CACHED;

	guard(rcu)();
	memcg = ifs_memcg_of(current);
	if (!memcg)
		return;
	rise = ifs_take_rise(ifs_gauge_of(memcg), ifs_pages_owned(memcg));
	if (cached || !rise)
		return;

	memcg = ifs_find_short(parent_mem_cgroup(memcg));
	/* More than the batch is what others charged, or came while nobody looked. */
	if (memcg || ifs_is_short(NULL))
		ifs_note_pages(memcg, ifs_user_key(), false, min(rise, batch));
}

/* The caller found the limit of @memcg short, and made room for @pages. */
static void ifs_note_shortage(struct mem_cgroup *memcg, u64 via,
			      unsigned long pages)
{
	struct ifs_gauge *gauge = memcg ? ifs_gauge_of(memcg) : &ifs_node_gauge;
	struct ifs_resource *res = &current->ifs.resource;
	struct mem_cgroup *own;
	bool cached, again;

	WRITE_ONCE(gauge->short_until, get_jiffies_64() + IFS_LATELY_JIFFIES);
	if (!ifs_in_user_task())
		return;

	guard(rcu)();
	own = ifs_memcg_of(current);
	cached = res->flags & IFS_CACHED;
	again = res->refaults || (res->flags & IFS_IN_MEMSTALL &&
				  res->reason == IFS_MEMSTALL_EVICTED);
	res->refaults -= !!res->refaults;
	/* Its pages are noted as they come. One more lets kswapd find it now. */
	if (!memcg && cached)
		pages = 1;
	/* It charges no batches, so this is the only time that it is seen. */
	if (!own) {
		res->flags &= ~IFS_CACHED;
		pages = max(pages, ifs_take_process_rise());
	}
	/* Other growth is the rise of a memory cgroup, unless its limit stops that. */
	if (again || cached || !own || own == memcg)
		ifs_note_pages(memcg, ifs_user_key() | via, again, pages);
}

/* A charge that found nothing to reclaim still went through, or will. */
void __cgroup_ifs_reclaimed(struct mem_cgroup *memcg, unsigned long pages)
{
	ifs_note_shortage(memcg, 0, pages ?: 1);
}

void __cgroup_ifs_kswapd_wanted(void)
{
	ifs_note_shortage(NULL, IFS_VIA_KSWAPD, 1);
}

/* Under lasting pressure kswapd never rests, so each pass has an owner of its own. */
void __cgroup_ifs_kswapd_pass(void)
{
	u64 from = ifs_ago(IFS_GROWTH_GRAIN_NS), key = IFS_KEY_UNKNOWN;

	if (ifs_blame_active())
		key = ifs_usage_draw(ifs_growth_id(IFS_USAGE_GROWTH, NULL), from) ?:
			      ifs_usage_draw(ifs_growth_id(IFS_USAGE_REGROWTH,
							   NULL),
					     from);
	ifs_work_for(key ? (key & ~IFS_VIA_MASK) | IFS_VIA_KSWAPD : key);
}

static unsigned long ifs_limit_pages(struct mem_cgroup *memcg)
{
	return min(READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));
}

static bool ifs_is_full(struct mem_cgroup *memcg)
{
	unsigned long limit = ifs_limit_pages(memcg);

	return page_counter_read(&memcg->memory) >= limit - limit / 16;
}

static bool ifs_was_reclaimed(struct mem_cgroup *memcg)
{
	struct ifs_usage_query query = { ifs_growth_id(IFS_USAGE_GROWTH, memcg),
					 ifs_ago(IFS_GROWTH_NS), 1 };

	return ifs_is_short(memcg) || ifs_usage_total(&query);
}

/* The limit at or above @memcg that most likely took its pages; NULL for the node. */
static struct mem_cgroup *ifs_find_evictor(struct mem_cgroup *memcg)
{
	struct mem_cgroup *reclaimed = NULL;
	unsigned int levels = IFS_LIMIT_LEVELS;

	for (; memcg && levels--; memcg = parent_mem_cgroup(memcg)) {
		if (ifs_limit_pages(memcg) == PAGE_COUNTER_MAX)
			continue;
		if (ifs_is_full(memcg))
			return memcg;
		if (!reclaimed && ifs_was_reclaimed(memcg))
			reclaimed = memcg;
	}
	return reclaimed;
}

/* Of the victim in @own, and of a limit that it ran into. */
static u64 ifs_memory_limit_key(struct ifs_resource *res,
				struct mem_cgroup *own,
				struct mem_cgroup *memcg, unsigned long size)
{
	u64 marks = res->memcg || res->reason == IFS_MEMSTALL_NODE ?
			    0 :
			    IFS_INFERRED;
	bool high = res->reason == IFS_MEMSTALL_HIGH;

	if (!own ||
	    (own != memcg && page_counter_read(&own->memory) < size / 2))
		marks |= IFS_VIA_SHARED;
	if (!memcg)
		return ifs_key(IFS_KIND_LIMIT, IFS_LIMIT_NODE) | marks;

	if (!res->memcg)
		high = READ_ONCE(memcg->memory.high) <
		       READ_ONCE(memcg->memory.max);
	return ifs_key(IFS_KIND_LIMIT,
		       ifs_limit_id(high ? IFS_LIMIT_MEMORY_HIGH :
					   IFS_LIMIT_MEMORY_MAX,
				    &memcg->css)) |
	       marks;
}

/* The victim is in the stall, whose caller keeps its @memcg alive. */
void ifs_blame_memory(struct ifs_shares *shares, u64 ns)
{
	struct ifs_resource *res = &shares->victim->ifs.resource;
	struct mem_cgroup *own = ifs_memcg_of(shares->victim);
	struct mem_cgroup *memcg = res->memcg;
	struct ifs_usage_query growth, regrowth;
	u64 grown, regrown, size, whole, others_ns, regrown_ns;

	if (res->reason == IFS_MEMSTALL_COMPACTION) {
		ifs_shares_add(shares,
			       ifs_key(IFS_KIND_LIMIT, IFS_LIMIT_FRAGMENTATION),
			       ns);
		return;
	}
	if (!memcg && res->reason != IFS_MEMSTALL_NODE)
		memcg = ifs_find_evictor(own);
	/* What else has a penalty is memory.swap.high. */
	if (!memcg && own && res->reason == IFS_MEMSTALL_HIGH) {
		ifs_shares_add(
			shares,
			ifs_key(IFS_KIND_LIMIT,
				ifs_limit_id(IFS_LIMIT_SWAP_HIGH, &own->css)) |
				IFS_INFERRED,
			ns);
		return;
	}
	size = min(memcg ? ifs_limit_pages(memcg) : ULONG_MAX,
		   totalram_pages());
	/* The root's pages are not counted, so a victim there is taken to be small. */
	whole = (own ? page_counter_read(&own->memory) :
		       size / IFS_HARMFUL_PART) /
			IFS_HARMFUL_PART +
		1;

	growth = (struct ifs_usage_query){
		.id = ifs_growth_id(IFS_USAGE_GROWTH, memcg),
		.from = ifs_ago(IFS_GROWTH_NS),
		.enough = IFS_ENOUGH_TIMES * whole,
		.own_id = ifs_key_id(ifs_cgroup_key(shares->victim)),
		.own_from = ifs_ago(IFS_RECENT_NS),
		.own_key = ifs_memory_limit_key(res, own, memcg, size),
	};
	regrowth = growth;
	regrowth.id = ifs_growth_id(IFS_USAGE_REGROWTH, memcg);
	regrowth.from = growth.own_from;
	regrowth.own_from = U64_MAX;

	grown = ifs_usage_total(&growth);
	regrown = ifs_usage_total(&regrowth);
	whole = max(grown + regrown, whole);

	others_ns = mul_u64_u64_div_u64(ns - ns / IFS_NAMING_PART,
					grown + regrown, whole);
	regrown_ns = regrown ? mul_u64_u64_div_u64(others_ns, regrown,
						   grown + regrown) :
			       0;
	ifs_shares_add(shares, growth.own_key, ns - others_ns);
	ifs_usage_share(&growth, grown, others_ns - regrown_ns, shares);
	ifs_usage_share(&regrowth, regrown, regrown_ns, shares);
}
