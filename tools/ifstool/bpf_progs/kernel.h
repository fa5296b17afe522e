/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel fields that the programs read. libbpf finds their offsets in the
 * running kernel's BTF, so order and omissions do not matter.
 */
#ifndef BPF_PROGS_KERNEL_H
#define BPF_PROGS_KERNEL_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

/* libbpf has these two from 1.6 on. */
#ifndef likely
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#endif
#define READ_ONCE(x) (*(const volatile typeof(x) *)&(x))

#define READ_DIRECT(object, field) ((object)->field)

#define PF_KTHREAD 0x00200000
#define PF_WQ_WORKER 0x20
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_KILLABLE 0x102
#define TASK_NOLOAD 0x400
#define TASK_DEAD 0x80
#define TASK_ON_RQ_MIGRATING 2
#define MAX_RT_PRIO 100
#define DEFAULT_PRIO 120
#define SCHED_IDLE 5
#define NET_RX_SOFTIRQ 3
#define IPPROTO_TCP 6
#define RUNTIME_INF (-1LL)
#define REQ_OP_MASK 0xff
#define REQ_OP_WRITE 1
#define FS_REQUIRES_DEV 1
#define THROTL_TG_PENDING 1
#define BLKCG_POLICIES 6
#define XA_CHUNK_SHIFT 6

/* Flags of the contention_begin tracepoint. */
#define LCB_F_SPIN 0x01
#define LCB_F_READ 0x02
#define LCB_F_WRITE 0x04
#define LCB_F_RT 0x08
#define LCB_F_PERCPU 0x10
#define LCB_F_MUTEX 0x20

/* The low bits of a lock's owner word. */
#define OWNER_FLAGS 7UL
#define RWSEM_READER_OWNED 1UL

/* The low bits of task_struct::blocker. */
#define BLOCKER_TYPE 3UL
#define BLOCKER_MUTEX 0
#define BLOCKER_SEMAPHORE 1

enum cgroup_subsys_id {
	cpu_cgrp_id,
	io_cgrp_id,
	memory_cgrp_id
};
enum pageflags {
	PG_uptodate,
	PG_swapbacked
};

#pragma clang attribute push(__attribute__((preserve_access_index)), \
			     apply_to = record)

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
	__u64 serial_nr;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	struct cgroup_subsys_state self;
	int level;
	struct kernfs_node *kn;
	struct cgroup_root *root;
	struct cgroup *ancestors[];
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};

struct rq {
	struct task_struct *curr;
	__u64 clock;
	__u64 clock_pelt;
	unsigned long lost_idle_time;
	int cpu;
};

struct cfs_bandwidth {
	__s64 hierarchical_quota;
};

struct task_group {
	struct cfs_rq **cfs_rq;
	struct cfs_bandwidth cfs_bandwidth;
};

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	__u64 throttled_clock_pelt;
	__u64 throttled_clock_pelt_time;
	__u64 throttled_clock_self;
	__u64 throttled_clock_self_time;
	int throttle_count;
};

struct sched_entity {
	unsigned char sched_delayed;
	struct cfs_rq *cfs_rq;
};

struct sched_dl_entity {
	unsigned int dl_throttled : 1;
	unsigned int dl_yielded : 1;
};

struct rt_rq {
	int rt_throttled;
};

struct sched_rt_entity {
	struct rt_rq *rt_rq;
};

struct sched_info {
	unsigned long long last_queued;
};

struct cpumask {
};

struct task_struct {
	unsigned int __state;
	unsigned int flags;
	int on_rq;
	int prio;
	int static_prio;
	unsigned int policy;
	int nr_cpus_allowed;
	const struct cpumask *cpus_ptr;
	struct sched_entity se;
	struct sched_rt_entity rt;
	struct sched_dl_entity dl;
	struct sched_info sched_info;
	struct task_struct *group_leader;
	unsigned long blocker;
	bool throttled;
	unsigned int in_iowait : 1;
	unsigned int in_memstall : 1;
	int pid;
	unsigned long nvcsw;
	unsigned long nivcsw;
	char comm[16];
	struct css_set *cgroups;
};

struct bpf_iter__task {
	struct task_struct *task;
};

struct sk_buff {
	struct net_device *dev;
};

struct sock_cgroup_data {
	struct cgroup *cgroup;
};

struct sock {
	__u16 sk_protocol;
	struct sock_cgroup_data sk_cgrp_data;
};

struct irqaction {
	const char *name;
};

typedef struct {
	long counter;
} atomic_long_t;

struct mutex {
	atomic_long_t owner;
};

struct rw_semaphore {
	atomic_long_t owner;
};

struct rt_mutex_base {
	struct task_struct *owner;
};

struct page_counter {
	atomic_long_t usage;
	unsigned long high;
	unsigned long max;
};

struct mem_cgroup {
	struct page_counter memory;
	struct page_counter memsw;
};

struct xa_node {
	unsigned char shift;
	unsigned char nr_values;
	void *slots[64];
};

struct xarray {
	void *xa_head;
};

struct file_system_type {
	int fs_flags;
};

struct super_block {
	__u32 s_dev;
	struct file_system_type *s_type;
};

struct inode {
	struct super_block *i_sb;
	struct address_space *i_mapping;
	__u32 i_rdev;
};

struct address_space {
	struct inode *host;
	struct xarray i_pages;
};

struct folio {
	struct address_space *mapping;
	unsigned long index;
};

struct gendisk {
	struct block_device *part0;
};

struct block_device {
	__u32 bd_dev;
	struct gendisk *bd_disk;
};

struct bio_vec {
	struct page *bv_page;
};

struct bio {
	struct block_device *bi_bdev;
	unsigned int bi_opf;
	struct blkcg_gq *bi_blkg;
	struct bio_vec *bi_io_vec;
};

struct request_queue {
	struct gendisk *disk;
	struct throtl_data *td;
};

struct request {
	struct request_queue *q;
	struct bio *bio;
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct blkcg {
	struct cgroup_subsys_state css;
	struct hlist_head blkg_list;
};

struct blkcg_gq {
	struct request_queue *q;
	struct hlist_node blkcg_node;
	struct blkcg *blkcg;
	struct blkcg_gq *parent;
	struct blkg_policy_data *pd[6];
};

struct throtl_service_queue {
	struct throtl_service_queue *parent_sq;
};

struct throtl_grp {
	struct throtl_data *td;
	struct throtl_service_queue service_queue;
	unsigned int flags;
};

/* Only whether these exist matters. */
struct qnode {
};
struct pv_node {
};
struct paravirt_patch_template {
};

#pragma clang attribute pop

#endif
