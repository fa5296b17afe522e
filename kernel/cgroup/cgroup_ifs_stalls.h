/* SPDX-License-Identifier: GPL-2.0-only */
/* Hooks of the cgroup interference statistics for memory and block I/O. */
#ifndef _LINUX_CGROUP_IFS_STALLS_H
#define _LINUX_CGROUP_IFS_STALLS_H

#include <linux/cgroup_ifs.h>

struct address_space;
struct bio;
struct block_device;
struct folio;
struct gendisk;
struct mem_cgroup;
struct request;
struct throtl_grp;

enum ifs_memstall {
	IFS_MEMSTALL_MAX,
	IFS_MEMSTALL_HIGH,
	IFS_MEMSTALL_NODE,
	IFS_MEMSTALL_COMPACTION,
	IFS_MEMSTALL_EVICTED,
};

/* What a completion interrupted, to be put back when it is done. */
struct ifs_completion {
	unsigned long completing;
};

#define cgroup_ifs_stalls_enabled() \
	(IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) && cgroup_ifs_enabled())
#define cgroup_ifs_stalls_blaming() \
	(IS_ENABLED(CONFIG_CGROUP_IFS_STALLS) && cgroup_ifs_blaming())

/* Memory. A NULL @memcg is the node, or for the statistics to find. */

bool __cgroup_ifs_memstall_begin(enum ifs_memstall reason,
				 struct mem_cgroup *memcg);
void __cgroup_ifs_memstall_end(void);
bool __cgroup_ifs_folio_wait_begin(struct folio *folio);
void __cgroup_ifs_folio_added(struct folio *folio, bool refault);
void __cgroup_ifs_reclaimed(struct mem_cgroup *memcg, unsigned long pages);
void __cgroup_ifs_charged(unsigned long batch);
void __cgroup_ifs_kswapd_wanted(void);
void __cgroup_ifs_kswapd_pass(void);

static __always_inline void cgroup_ifs_memstall_begin(struct ifs_wait *wait,
						      enum ifs_memstall reason,
						      struct mem_cgroup *memcg)
{
	if (cgroup_ifs_stalls_enabled())
		wait->counts = __cgroup_ifs_memstall_begin(reason, memcg);
}

/* For a wait for the lock of @folio, which is a memstall if it is being read again. */
static __always_inline void cgroup_ifs_folio_wait_begin(struct ifs_wait *wait,
							struct folio *folio)
{
	if (cgroup_ifs_stalls_enabled())
		wait->counts = __cgroup_ifs_folio_wait_begin(folio);
}

/* Does nothing if the stall never began. */
static __always_inline void cgroup_ifs_memstall_end(const struct ifs_wait *wait)
{
	if (cgroup_ifs_stalls_enabled() && wait->counts)
		__cgroup_ifs_memstall_end();
}

static __always_inline void cgroup_ifs_folio_added(struct folio *folio,
						   bool refault)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_folio_added(folio, refault);
}

/* The caller has made room for itself. */
static __always_inline void cgroup_ifs_reclaimed(struct mem_cgroup *memcg,
						 unsigned long pages)
{
	if (cgroup_ifs_stalls_blaming())
		__cgroup_ifs_reclaimed(memcg, pages);
}

/* Not for a charge that the CPU's stock covers. */
static __always_inline void cgroup_ifs_charged(unsigned long batch)
{
	if (cgroup_ifs_stalls_blaming())
		__cgroup_ifs_charged(batch);
}

static __always_inline void cgroup_ifs_kswapd_wanted(void)
{
	if (cgroup_ifs_stalls_blaming())
		__cgroup_ifs_kswapd_wanted();
}

static __always_inline void cgroup_ifs_kswapd_pass(void)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_kswapd_pass();
}

/* Block I/O. */

void __cgroup_ifs_bio_submitted(struct bio *bio);
void __cgroup_ifs_request_made(struct request *rq, struct bio *bio);
struct ifs_completion __cgroup_ifs_completion_begin(struct request *rq,
						    unsigned int bytes);
void __cgroup_ifs_completion_end(struct ifs_completion outer);
void __cgroup_ifs_disk_stacked(struct gendisk *disk,
			       struct block_device *below);
void __cgroup_ifs_io_held(struct throtl_grp *tg, bool held);
void __cgroup_ifs_bio_held(void);
void __cgroup_ifs_folio_dirtied(struct address_space *mapping);
void __cgroup_ifs_writeback_begin(struct address_space *mapping);

/* On a full queue, the caller now waits before it has a request. */
static __always_inline void cgroup_ifs_bio_submitted(struct bio *bio)
{
	if (cgroup_ifs_stalls_blaming())
		__cgroup_ifs_bio_submitted(bio);
}

static __always_inline void cgroup_ifs_request_made(struct request *rq,
						    struct bio *bio)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_request_made(rq, bio);
}

static __always_inline void
cgroup_ifs_completion_begin(struct ifs_completion *outer, struct request *rq,
			    unsigned int bytes)
{
	if (cgroup_ifs_stalls_enabled())
		*outer = __cgroup_ifs_completion_begin(rq, bytes);
}

static __always_inline void
cgroup_ifs_completion_end(const struct ifs_completion *outer)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_completion_end(*outer);
}

static inline void cgroup_ifs_disk_stacked(struct gendisk *disk,
					   struct block_device *below)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_disk_stacked(disk, below);
}

/* Whether the limit of @tg itself makes a bio wait. Needs the queue's lock. */
static inline void cgroup_ifs_io_held(struct throtl_grp *tg, bool held)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_io_held(tg, held);
}

/* A limit has taken the caller's bio. */
static inline void cgroup_ifs_bio_held(void)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_bio_held();
}

static __always_inline void
cgroup_ifs_folio_dirtied(struct address_space *mapping)
{
	if (IS_ENABLED(CONFIG_BLOCK) && cgroup_ifs_stalls_blaming())
		__cgroup_ifs_folio_dirtied(mapping);
}

static __always_inline void
cgroup_ifs_writeback_begin(struct address_space *mapping)
{
	if (IS_ENABLED(CONFIG_BLOCK) && cgroup_ifs_stalls_blaming())
		__cgroup_ifs_writeback_begin(mapping);
}

/* Journals, each known by the device that it is on. */

bool __cgroup_ifs_journal_wait_begin(struct block_device *bdev);
void __cgroup_ifs_journal_wait_end(void);
void __cgroup_ifs_journal_used(struct block_device *bdev, int blocks);
void __cgroup_ifs_commit_begin(struct block_device *bdev, ktime_t opened);

/*
 * Until the end, the caller's uninterruptible sleeps are iowait. Also for other
 * waits for metadata that do not go through io_schedule().
 */
static __always_inline void
cgroup_ifs_journal_wait_begin(struct ifs_wait *wait, struct block_device *bdev)
{
	if (cgroup_ifs_stalls_enabled())
		wait->counts = __cgroup_ifs_journal_wait_begin(bdev);
}

static __always_inline void
cgroup_ifs_journal_wait_end(const struct ifs_wait *wait)
{
	if (cgroup_ifs_stalls_enabled() && wait->counts)
		__cgroup_ifs_journal_wait_end();
}

static __always_inline void cgroup_ifs_journal_used(struct block_device *bdev,
						    int blocks)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_journal_used(bdev, blocks);
}

/* The caller commits a transaction that was @opened then, by ktime_get(). */
static inline void cgroup_ifs_commit_begin(struct block_device *bdev,
					   ktime_t opened)
{
	if (cgroup_ifs_stalls_enabled())
		__cgroup_ifs_commit_begin(bdev, opened);
}

#endif /* _LINUX_CGROUP_IFS_STALLS_H */
