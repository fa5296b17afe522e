// SPDX-License-Identifier: GPL-2.0-only
/*
 * For whom a disk works, and which disk or limit a task waits for
 *
 * A request belongs to the task that made it, whatever the io controller knows.
 * One that a kernel thread made belongs to whom that works for: the dirtier of
 * the file that it is writing back, or a user of the transaction that it is
 * committing. It is noted when it completes, which is when it was served.
 *
 * Only a disk at the bottom of a stack has requests. A task's disk is the one
 * that woke it, or else the one that it used last. A stacked device stands for
 * one of the disks below it.
 *
 * Locking
 *
 * None. A task's state here is its own, and an interrupt puts back what it
 * changed. The rest are single words, of which any recent value will do.
 */
#include <linux/blk-mq.h>
#include <linux/fs.h>
#include <linux/memcontrol.h>

#include "../../block/blk-cgroup.h"
#include "../../block/blk-throttle.h"
#include "ifs_resource.h"

#define IFS_DISK_GRAIN_NS (500 * NSEC_PER_USEC)
#define IFS_JOURNAL_GRAIN_NS (100 * NSEC_PER_MSEC)
/* What a request costs a disk, however small it is, in bytes. */
#define IFS_REQUEST_BYTES SZ_32K
/* Past so many in a tick, a CPU notes one completion in IFS_BURST_STRIDE. */
#define IFS_BURST 64
#define IFS_BURST_STRIDE 16
#define IFS_DIRTIER_BITS 13
#define IFS_LEVEL_MASK 3UL

/*
 * Who last dirtied a file, by a hash of its mapping. After a collision it is
 * somebody who has dirtied another since, which is a guess of last resort.
 */
static struct ifs_dirtier {
	const void *mapping; /* only ever compared */
	u64 key;
} ifs_dirtiers[BIT(IFS_DIRTIER_BITS)];

struct ifs_burst {
	unsigned long tick;
	unsigned int count;
};

static DEFINE_PER_CPU(struct ifs_burst, ifs_burst);

static dev_t ifs_bottom_of(struct gendisk *disk)
{
	return READ_ONCE(disk->ifs_below) ?: disk_devt(disk);
}

static dev_t ifs_disk_of(struct block_device *bdev)
{
	return ifs_bottom_of(bdev->bd_disk);
}

void __cgroup_ifs_disk_stacked(struct gendisk *disk, struct block_device *below)
{
	WRITE_ONCE(disk->ifs_below, ifs_disk_of(below));
}

/* A file system that has several devices leaves the task with its last. */
void ifs_use_mapping(struct address_space *mapping)
{
	struct ifs_resource *res = &current->ifs.resource;
	struct inode *inode = mapping->host;

	if (!inode || !in_task())
		return;
	/* Only the file pins the device. */
	if (inode->i_sb->s_bdev_file)
		res->disk = ifs_disk_of(inode->i_sb->s_bdev);
	else if (sb_is_blkdev_sb(inode->i_sb))
		res->disk = ifs_disk_of(I_BDEV(inode));
	else if (!(inode->i_sb->s_type->fs_flags & FS_REQUIRES_DEV))
		res->disk = 0;
}

#ifdef CONFIG_BLK_CGROUP
void __cgroup_ifs_io_held(struct throtl_grp *tg, bool held)
{
	if (held != tg->ifs_held)
		atomic_add(held ? 1 : -1, &tg->pd.blkg->blkcg->ifs_held);
	tg->ifs_held = held;
}

void __cgroup_ifs_bio_held(void)
{
	if (!(current->flags & PF_KTHREAD))
		current->ifs.resource.flags |= IFS_HELD;
}

/* The key of the limit that is holding I/O of @p's cgroup back, or 0. */
u64 ifs_io_limit(struct task_struct *p)
{
	struct cgroup_subsys_state *css = task_css(p, io_cgrp_id);
	unsigned int levels =
		cgroup_subsys_on_dfl(io_cgrp_subsys) ? IFS_LIMIT_LEVELS : 1;

	for (; css && levels--; css = css->parent) {
		if (!atomic_read(&css_to_blkcg(css)->ifs_held))
			continue;
		/* What is held will be submitted by a worker. */
		WRITE_ONCE(css_to_blkcg(css)->ifs_user, ifs_cgroup_key(p));
		return ifs_key(IFS_KIND_LIMIT,
			       ifs_limit_id(IFS_LIMIT_IO_MAX, css));
	}
	return IFS_KEY_UNKNOWN;
}

/* The id of a cgroup in v1 means nothing in v2, so one of its tasks stands in. */
static u64 ifs_blkcg_key(struct bio *bio, u64 user)
{
	struct blkcg *blkcg = bio->bi_blkg ? bio->bi_blkg->blkcg : NULL;

	if (!blkcg || !blkcg->css.parent)
		return user;
	if (cgroup_subsys_on_dfl(io_cgrp_subsys))
		return user  ?:
			       ifs_key(IFS_KIND_CGROUP,
				       cgroup_id(blkcg->css.cgroup));
	if (user && READ_ONCE(blkcg->ifs_user) != user)
		WRITE_ONCE(blkcg->ifs_user, user);
	return user ?: READ_ONCE(blkcg->ifs_user);
}
#else
u64 ifs_io_limit(struct task_struct *p)
{
	return IFS_KEY_UNKNOWN;
}

static u64 ifs_blkcg_key(struct bio *bio, u64 user)
{
	return user;
}
#endif

/* Whose page cache @bio writes back, for a file that was dirtied before arming. */
static u64 ifs_cache_key(struct bio *bio)
{
#ifdef CONFIG_MEMCG
	struct mem_cgroup *memcg;
	struct folio *folio;

	if (!cgroup_subsys_on_dfl(memory_cgrp_subsys) ||
	    bio_op(bio) != REQ_OP_WRITE || !bio_has_data(bio))
		return IFS_KEY_UNKNOWN;
	folio = page_folio(bio_page(bio));
	if (!folio_test_writeback(folio) || folio_test_swapcache(folio))
		return IFS_KEY_UNKNOWN;
	memcg = folio_memcg_check(folio);
	if (memcg && !mem_cgroup_is_root(memcg))
		return ifs_lasting_key(memcg->css.cgroup) | IFS_VIA_WRITEBACK |
		       IFS_INFERRED;
#endif
	return IFS_KEY_UNKNOWN;
}

static u64 ifs_bio_owner(struct bio *bio)
{
	u64 behalf = current->ifs.behalf, via = behalf & IFS_VIA_MASK, key;

	guard(rcu)();
	if (!(current->flags & PF_KTHREAD))
		return ifs_blkcg_key(bio, ifs_cgroup_key(current));
	/* Who queued a work item, or a guess, says less than whose bio this is. */
	if (behalf && via != IFS_VIA_KWORKER &&
	    (via != IFS_VIA_WRITEBACK || !(behalf & IFS_INFERRED)))
		return behalf;
	key = ifs_blkcg_key(bio, 0);
	if (key && bio->bi_opf & REQ_BACKGROUND)
		key |= IFS_VIA_WRITEBACK;
	return key			  ?:
		       ifs_cache_key(bio) ?:
		       behalf		  ?:
					    ifs_key(IFS_KIND_KTHREAD, 0);
}

void __cgroup_ifs_bio_submitted(struct bio *bio)
{
	current->ifs.resource.disk = ifs_disk_of(bio->bi_bdev);
}

void __cgroup_ifs_request_made(struct request *rq, struct bio *bio)
{
	/* The block layer reads the clock only for a scheduler or statistics. */
	if (!rq->start_time_ns)
		rq->start_time_ns = ktime_get_ns();
	if (ifs_blame_active())
		rq->ifs_owner = ifs_bio_owner(bio);
}

/* All CPUs write a disk's ring, so a fast one is sampled. */
static void ifs_note_service(dev_t disk, u64 key, u64 bytes)
{
	unsigned int count = this_cpu_inc_return(ifs_burst.count);
	unsigned long tick = jiffies;

	if (this_cpu_read(ifs_burst.tick) != tick) {
		this_cpu_write(ifs_burst.tick, tick);
		this_cpu_write(ifs_burst.count, 0);
	} else if (count > IFS_BURST) {
		if (ifs_draw(count, IFS_BURST_STRIDE))
			return;
		bytes *= IFS_BURST_STRIDE;
	}
	ifs_usage_note(ifs_usage_id(IFS_USAGE_DISK, disk), key, bytes,
		       IFS_DISK_GRAIN_NS);
}

struct ifs_completion __cgroup_ifs_completion_begin(struct request *rq,
						    unsigned int bytes)
{
	struct ifs_completion outer = { READ_ONCE(
		current->ifs.resource.completing) };
	u64 key = rq->ifs_owner;

	WRITE_ONCE(current->ifs.resource.completing,
		   (unsigned long)rq | interrupt_context_level());
	if (!key)
		return outer;

	/* A request that has a flush ends twice. */
	if (bytes >= blk_rq_bytes(rq))
		rq->ifs_owner = IFS_KEY_UNKNOWN;
	ifs_note_service(ifs_bottom_of(rq->q->disk), key,
			 IFS_REQUEST_BYTES +
				 (bio_has_data(rq->bio) ? bytes : 0));
	return outer;
}

void __cgroup_ifs_completion_end(struct ifs_completion outer)
{
	WRITE_ONCE(current->ifs.resource.completing, outer.completing);
}

/* Nothing, in an interrupt that only landed on a completion. */
struct ifs_served __ifs_completing(void)
{
	unsigned long word = READ_ONCE(current->ifs.resource.completing);
	struct request *rq = (struct request *)(word & ~IFS_LEVEL_MASK);

	if ((word & IFS_LEVEL_MASK) != interrupt_context_level() ||
	    blk_rq_is_passthrough(rq) || !rq->q->disk)
		return (struct ifs_served){};
	return (struct ifs_served){ ifs_bottom_of(rq->q->disk),
				    rq->start_time_ns };
}

static struct ifs_dirtier *ifs_dirtier(struct address_space *mapping)
{
	return &ifs_dirtiers[hash_ptr(mapping, IFS_DIRTIER_BITS)];
}

void __cgroup_ifs_folio_dirtied(struct address_space *mapping)
{
	struct ifs_dirtier *last = ifs_dirtier(mapping);
	u64 key;

	if (!ifs_in_user_task())
		return;
	key = ifs_user_key() | IFS_VIA_WRITEBACK;
	if (READ_ONCE(last->key) != key ||
	    READ_ONCE(last->mapping) != mapping) {
		WRITE_ONCE(last->mapping, mapping);
		WRITE_ONCE(last->key, key);
	}
	ifs_use_mapping(mapping);
}

/* The end of the work item ends this too. */
void __cgroup_ifs_writeback_begin(struct address_space *mapping)
{
	struct ifs_dirtier *last = ifs_dirtier(mapping);
	u64 key = READ_ONCE(last->key);

	if (key && READ_ONCE(last->mapping) != mapping)
		key |= IFS_INFERRED;
	if (current->flags & PF_WQ_WORKER)
		ifs_work_for(key);
}

bool __cgroup_ifs_journal_wait_begin(struct block_device *bdev)
{
	struct ifs_resource *res = &current->ifs.resource;

	if (res->flags & IFS_IN_JOURNAL)
		return false;
	res->disk = ifs_disk_of(bdev);
	res->flags |= IFS_IN_JOURNAL;
	return true;
}
EXPORT_SYMBOL_GPL(__cgroup_ifs_journal_wait_begin);

void __cgroup_ifs_journal_wait_end(void)
{
	current->ifs.resource.flags &= ~IFS_IN_JOURNAL;
}
EXPORT_SYMBOL_GPL(__cgroup_ifs_journal_wait_end);

/* A handle that logs nothing new may still have ordered data. */
void __cgroup_ifs_journal_used(struct block_device *bdev, int blocks)
{
	u64 key;

	if (!ifs_blame_active())
		return;

	key = current->flags & PF_KTHREAD ?
		      current->ifs.behalf & ~IFS_VIA_MASK :
		      ifs_user_key();
	if (key)
		ifs_usage_note(ifs_usage_id(IFS_USAGE_JOURNAL, bdev->bd_dev),
			       key | IFS_VIA_JOURNAL | IFS_INFERRED,
			       1 + 8ULL * max(blocks, 0), IFS_JOURNAL_GRAIN_NS);
}
EXPORT_SYMBOL_GPL(__cgroup_ifs_journal_used);

/* A commit goes to one user of its transaction, drawn by the blocks that it logged. */
void __cgroup_ifs_commit_begin(struct block_device *bdev, ktime_t opened)
{
	u64 key = IFS_KEY_UNKNOWN;

	if (ifs_blame_active())
		key = ifs_usage_draw(
			ifs_usage_id(IFS_USAGE_JOURNAL, bdev->bd_dev),
			ifs_elapsed(ktime_get() - opened, local_clock()));
	/* An unmount commits by itself. */
	if (current->flags & PF_KTHREAD)
		ifs_work_for(key);
}
EXPORT_SYMBOL_GPL(__cgroup_ifs_commit_begin);
