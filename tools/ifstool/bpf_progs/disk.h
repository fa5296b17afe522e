/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For whom a disk works, and which disk or limit a task waits for.
 *
 * A request belongs to the task that made it, whatever the io controller knows.
 * One that a kernel thread made belongs to whom that works for: the dirtier of the
 * file that it is writing back, or a user of the transaction that it is committing.
 * It is noted when it completes, which is when it was served.
 */
#ifndef BPF_PROGS_DISK_H
#define BPF_PROGS_DISK_H

#include "bpf_progs/memory.h"

#define DISK_GRAIN_NS 500000
#define JOURNAL_GRAIN_NS 100000000
/* What a request costs a disk, however small it is, in bytes. */
#define REQUEST_BYTES 32768
/* This soon after it noted a completion, a CPU notes one in BURST_STRIDE. */
#define BURST_NS 50000
#define BURST_STRIDE 16
#define OWNERS_BITS 13
#define LIMITED_DISKS 16

#define HAS_BLKCG bpf_core_field_exists(((struct bio *)0)->bi_blkg)
#define HAS_IO_LIMITS bpf_core_field_exists(((struct request_queue *)0)->td)

/* Whose a bio, a file or an io controller's state is, by its address. Collisions lose one. */
struct owner {
	__u64 address;
	__u64 who;
	__u64 made_ns;
	__u32 disk;
	bool has_data;
};

ARRAY(struct owner, 1 << OWNERS_BITS) owners SEC(".maps");
/* Who last dirtied a file. After a collision a later dirtier is the best guess. */
ARRAY(struct owner, 1 << OWNERS_BITS) dirtiers SEC(".maps");

/* From a partition or a stacked device to a disk below it. The loader fills it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, TRACER_DEVICES);
	__type(key, __u32);
	__type(value, __u32);
} disks SEC(".maps");

/* The device of the latest handle of any journal. */
__u32 latest_journal;

static __always_inline void *slot_in(void *table, __u64 address)
{
	__u32 slot = hash_bits(address, OWNERS_BITS);

	return bpf_map_lookup_elem(table, &slot);
}

/* A file system that has several devices leaves the task with its last. */
__noinline __u32 disk_of_mapping(__u64 address, __u32 last)
{
	struct inode *inode =
		BPF_CORE_READ((struct address_space *)address, host);
	struct super_block *sb = BPF_CORE_READ(inode, i_sb);
	__u32 dev = BPF_CORE_READ(inode, i_rdev) ?: BPF_CORE_READ(sb, s_dev),
	      *below;

	if (!(dev >> TRACER_MINOR_BITS))
		return BPF_CORE_READ(sb, s_type, fs_flags) & FS_REQUIRES_DEV ?
			       last :
			       0;
	below = bpf_map_lookup_elem(&disks, &dev);
	return below ? *below : dev;
}

/* The group at or above @address whose limit holds I/O back on its disk, or 0. */
__noinline __u64 holding_group(__u64 address)
{
	struct blkcg_gq *group = (struct blkcg_gq *)address;
	struct throtl_grp *limit = NULL;
	struct throtl_data *queues;
	int policy;

	queues = HAS_IO_LIMITS ? BPF_CORE_READ(group, q, td) : NULL;
	if (!queues)
		return 0;
	/* Policies are numbered as they register. */
	for (policy = 0; policy < BLKCG_POLICIES; policy++) {
		limit = (struct throtl_grp *)word_at(group->pd + policy);
		if (limit && BPF_CORE_READ(limit, td) == queues)
			break;
	}
	for (int level = 0; policy < BLKCG_POLICIES && level < LIMIT_LEVELS;
	     level++) {
		if (BPF_CORE_READ(limit, flags) & THROTL_TG_PENDING)
			return (__u64)group;
		/* The disk's own queue comes first in it. On v1, each group is right below that. */
		if ((void *)BPF_CORE_READ(limit, service_queue.parent_sq) ==
		    queues)
			break;
		group = BPF_CORE_READ(group, parent);
		limit = (struct throtl_grp *)word_at(group->pd + policy);
	}
	return 0;
}

/* Sets the I/O limit that holds the task @pid, or 0. Returns as memory_limit_find() does. */
__noinline __u64 io_limit_find(__u32 pid)
{
	struct task_state *state = task_state(pid, false);
	struct task_struct *task = state ? (struct task_struct *)state->task :
					   NULL;
	struct blkcg *blkcg = (struct blkcg *)TASK_CSS(task, io_cgrp_id);
	struct blkcg_gq *held = NULL;
	struct hlist_node *node;
	__u64 css;

	if (!state)
		return 0;
	state->stall_limit = 0;
	if (!HAS_IO_LIMITS || !css_parent((__u64)blkcg))
		return 0;
	node = BPF_CORE_READ(blkcg, blkg_list.first);
	for (int i = 0; node && !held && i < LIMITED_DISKS; i++) {
		held = (struct blkcg_gq *)holding_group(
			(__u64)node - bpf_core_field_offset(held->blkcg_node));
		node = BPF_CORE_READ(node, next);
	}
	if (!held)
		return 0;
	css = (__u64)BPF_CORE_READ(held, blkcg);
	state->stall_limit = LIMIT_WHO(TRACER_IO_MAX, css_id(css));
	return (__u64)css_cgroup(css);
}

/* What a limit holds will be submitted by a worker, which knows only the controller. */
__noinline int note_io_user(__u64 address, __u64 who)
{
	struct task_struct *task = (struct task_struct *)address;
	__u64 css = TASK_CSS(task, io_cgrp_id);
	struct owner *owner = slot_in(&owners, css);

	if (owner && (owner->address != css || owner->who != who))
		*owner = (struct owner){ .address = css, .who = who };
	return 0;
}

static __always_inline __u64 kthread_bio_owner(struct bio *bio, __u32 pid)
{
	__u64 who = kthread_who(pid),
	      css = HAS_BLKCG ? (__u64)BPF_CORE_READ(bio, bi_blkg, blkcg) : 0;
	struct owner *user = slot_in(&owners, css);
	__u64 via = WHO_VIA(who) == WHO_VIA(WHO_WRITEBACK) ? WHO_WRITEBACK : 0;

	/* Who queued a work item, or a guess, says less than whose bio this is. */
	if ((WHO_VIA(who) > WHO_VIA(WHO_KWORKER) &&
	     !(via && who & WHO_INFERRED)) ||
	    !css_parent(css))
		return who;
	if (!io_by_tasks)
		return WHO(TRACER_CGROUP, css_id(css)) | via;
	return user && user->address == css ? user->who : who;
}

static __always_inline bool is_swap_in(struct bio *bio)
{
	/* The first word of a page is its flags, whose type differs between kernels. */
	__u64 flags = *(__u64 *)bio->bi_io_vec->bv_page;

	return flags >> bpf_core_enum_value(enum pageflags, PG_swapbacked) &
		       1 &&
	       !(flags >> bpf_core_enum_value(enum pageflags, PG_uptodate) & 1);
}

/* The verifier lets us hash the difference of two pointers, but not a pointer. */
static __always_inline __u64 bio_key(const struct bio *bio)
{
	return (const char *)bio - (const char *)&latest_journal;
}

/* These two run for each request. Typed, they read its fields without a helper. */
SEC("tp_btf/block_getrq")
int ifs_request(__u64 *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct bio *bio = (struct bio *)ctx[0];
	struct owner *owner = slot_in(&owners, bio_key(bio));
	bool is_kthread = task->flags & PF_KTHREAD;
	struct task_state *state;
	__u32 disk, op;

	if (!owner)
		return 0;
	disk = bio->bi_bdev->bd_disk->part0->bd_dev;
	op = bio->bi_opf & REQ_OP_MASK;
	*owner = (struct owner){ bio_key(bio),
				 is_kthread ?
					 kthread_bio_owner(bio, task->pid) :
					 WHO(TRACER_CGROUP, cgroup_id(task)),
				 bpf_ktime_get_ns(), disk, op <= REQ_OP_WRITE };

	state = task_state(task->pid, true);
	if (!state)
		return 0;
	state->disk = disk;
	if (is_kthread)
		return 0;
	state->stall |= STALL_SUBMITTED;
	if (!op && state->stall & STALL_CACHED)
		return 0;
	state->stall &= ~STALL_REREADING;
	if (!op && is_swap_in(bio)) {
		state->stall |= STALL_REREADING;
		state->refaults = THRASH_RECLAIMS;
	}
	return 0;
}

SEC("tp_btf/block_rq_complete")
int ifs_served(__u64 *ctx)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	struct request *request = (struct request *)ctx[0];
	struct bio *bio = request->bio;
	struct owner *slot = slot_in(&owners, bio_key(bio)),
		     owner = { .has_data = true };
	__u64 weight = (__u32)ctx[2], now_ns;

	if (!cpu || !slot || !bio)
		return 0;
	if (slot->address == bio_key(bio)) {
		owner = *slot;
		slot->address = 0;
	} else {
		owner.disk = request->q->disk->part0->bd_dev;
	}
	/* A task that polls goes on to other things, with no sign of that. */
	if (cpu->irq_depth || cpu->softirq_start_ns ||
	    bpf_get_current_task_btf()->flags & PF_KTHREAD) {
		cpu->completing = owner.disk;
		cpu->completing_made_ns = owner.made_ns;
	}
	/* A request that has a flush ends twice. */
	if (!blame_armed || !owner.disk || (!owner.address && !weight))
		return 0;

	weight = REQUEST_BYTES + (owner.has_data ? weight : 0);
	now_ns = bpf_ktime_get_ns();
	/* All CPUs write a disk's ring, so a fast one is sampled. */
	if (now_ns - cpu->served_ns < BURST_NS) {
		if (random_part(BURST_STRIDE))
			return 0;
		weight *= BURST_STRIDE;
	}
	cpu->served_ns = now_ns;
	return usage_note(USAGE_ID(USAGE_DISK, owner.disk), owner.who, weight,
			  DISK_GRAIN_NS, now_ns);
}

/* Only the first page since the task slept is looked at, and one in 16 after it. */
SEC("raw_tp/mm_filemap_add_to_page_cache")
int ifs_cached(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct folio *folio = (struct folio *)ctx->args[0];
	struct task_state *state =
		task->flags & PF_KTHREAD ? NULL : task_state(task->pid, true);
	__u64 index = BPF_CORE_READ(folio, index);
	struct address_space *mapping;

	if (!state || (state->stall & STALL_CACHED && index % 16))
		return 0;
	mapping = BPF_CORE_READ(folio, mapping);
	state->refaults = is_refault(mapping, index) ? THRASH_RECLAIMS : 0;
	if (!(state->stall & STALL_CACHED)) {
		state->stall = (state->stall & ~STALL_REREADING) | STALL_CACHED;
		state->disk = disk_of_mapping((__u64)mapping, state->disk);
	}
	if (state->refaults)
		state->stall |= STALL_REREADING;
	return 0;
}

SEC("raw_tp/writeback_dirty_folio")
int ifs_dirtied(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state =
		task->flags & PF_KTHREAD ? NULL : task_state(task->pid, true);
	struct owner *dirtier = slot_in(&dirtiers, ctx->args[1]);
	__u64 who;

	if (!state)
		return 0;
	who = WHO(TRACER_CGROUP, cgroup_id(task)) | WHO_WRITEBACK;
	if (dirtier &&
	    (dirtier->who != who || dirtier->address != ctx->args[1]))
		*dirtier =
			(struct owner){ .address = ctx->args[1], .who = who };
	if (!(state->stall & STALL_DIRTIED))
		state->disk = disk_of_mapping(ctx->args[1], state->disk);
	state->stall = (state->stall & ~STALL_REREADING) | STALL_DIRTIED;
	return 0;
}

/* The end of the work item ends this too. */
SEC("raw_tp/writeback_single_inode_start")
int ifs_writeback(struct bpf_raw_tracepoint_args *ctx)
{
	struct inode *inode = (struct inode *)ctx->args[0];
	__u64 mapping = (__u64)BPF_CORE_READ(inode, i_mapping);
	struct owner *dirtier = slot_in(&dirtiers, mapping);

	if (dirtier && bpf_get_current_task_btf()->flags & PF_WQ_WORKER)
		work_for(dirtier->who |
			 (dirtier->who && dirtier->address != mapping ?
				  WHO_INFERRED :
				  0));
	return 0;
}

/* On each tracepoint that comes before a wait for a journal. */
SEC("raw_tp")
int ifs_journal_wait(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state =
		task_route(task) ? task_state(task->pid, true) : NULL;

	if (state)
		state->stall |= STALL_JOURNAL;
	return 0;
}

/* A handle that logs nothing new may still have ordered data. */
SEC("raw_tp/jbd2_handle_stats")
int ifs_journal_used(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 who = task_who(task, cgroup_id(task));
	int blocks = (int)ctx->args[7];

	if (latest_journal != (__u32)ctx->args[0])
		latest_journal = ctx->args[0];
	if (WHO_KIND(who) == TRACER_CGROUP)
		usage_note(USAGE_ID(USAGE_JOURNAL, (__u32)ctx->args[0]),
			   WHO_PLAIN(who) | WHO_JOURNAL | WHO_INFERRED,
			   1 + 8 * (blocks > 0 ? blocks : 0), JOURNAL_GRAIN_NS,
			   bpf_ktime_get_ns());
	return 0;
}

/*
 * A commit goes to one user of its transaction, drawn by the blocks that it logged.
 * The journal's types may be a module's, so its thread keeps, in the place of a
 * stall, the device of its last commit and when that began.
 */
SEC("raw_tp/jbd2_start_commit")
int ifs_commit(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state =
		task->flags & PF_KTHREAD ? task_state(task->pid, true) : NULL;

	if (!state)
		return 0;
	work_for(usage_draw(USAGE_ID(USAGE_JOURNAL,
				     state->stall_limit ?: latest_journal),
			    state->stall_limit ? state->stall_from_ns : 0));
	state->stall_from_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("raw_tp/jbd2_run_stats")
int ifs_committed(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state =
		task->flags & PF_KTHREAD ? task_state(task->pid, false) : NULL;

	if (state)
		state->stall_limit = (__u32)ctx->args[0];
	return 0;
}

/* Splits the time among those whom the disk served meanwhile. */
__noinline int blame_disk(const struct stall_piece *piece)
{
	struct task_state *state = piece ? task_state(piece->pid, false) : NULL;
	struct usage_query served = {};
	__u64 total, draws, ns;

	if (!piece || !state)
		return 0;
	if (state->stall_limit || !state->disk)
		return blame_add(piece->route, TRACER_IOWAIT,
				 state->stall_limit, piece->weight_ns, 0);

	served.id = USAGE_ID(USAGE_DISK, state->disk);
	served.from_ns = piece->from_ns;
	served.to_ns = piece->to_ns + DISK_GRAIN_NS;
	total = usage_walk(&served, ~0ULL);
	draws = draws_for(piece->weight_ns);
	ns = total ? (piece->weight_ns - piece->weight_ns / NAMING_PART) /
			     draws :
		     0;
	blame_add(piece->route, TRACER_IOWAIT, WHO(TRACER_DEVICE, state->disk),
		  piece->weight_ns - ns * draws, 0);
	barrier_var(draws);
	for (__u32 i = 0; ns && i < MOST_DRAWS && i < draws; i++) {
		usage_walk(&served, draw_point(total, i, draws) + 1);
		blame_add(piece->route, TRACER_IOWAIT, served.who, ns,
			  samples_in(ns));
	}
	return 0;
}

/* Whether the task's disk has served anybody since @from_ns. */
static __always_inline bool has_served(const struct task_state *state,
				       __u64 from_ns)
{
	struct usage_query served = { .id = USAGE_ID(USAGE_DISK, state->disk),
				      .from_ns = from_ns,
				      .to_ns = ~0ULL };

	return usage_walk(&served, 1);
}

#endif
