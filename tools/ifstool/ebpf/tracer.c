// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/tracer.h"

#include <bpf/bpf.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "ifs.skel.h"
#include "util/cpulist.h"
#include "util/parse.h"

#define CHUNK_BYTES (CHUNK_ROWS * sizeof(struct tracer_row))
#define MIN_TASK_SLOTS 32768
#define MAX_THREADS (1 << 22) /* the most that pid_max can be */
#define MAX_SPREAD 16
#define BLAME_BATCH 512

_Static_assert((int)TRACER_IOWAIT == (int)CAT_IOWAIT, "the model's categories");
_Static_assert(!(TRACER_BUCKETS - HIST_BUCKETS), "the model's buckets");

_Static_assert(WHO_VIA(WHO_KWORKER) == VIA_KWORKER &&
		       WHO_VIA(WHO_SHARED) == VIA_SHARED &&
		       WHO_MARKS(WHO_BACKGROUND) == CULPRIT_BACKGROUND,
	       "the model's vias and marks");

struct tracer {
	struct ifs_bpf *bpf;
	struct attachments links;
	unsigned int nr_cpus;
	struct tracer_core *cores;
	struct tracer_row *chunk[MAX_CHUNKS];
};

static unsigned int round_up_pow2(unsigned int n)
{
	return n > 1 ? 2U << (31 - __builtin_clz(n - 1)) : 1;
}

void tracer_fill_buckets(__u8 table[BUCKET_LEVELS * BUCKET_STEPS])
{
	for (int level = 0; level < BUCKET_LEVELS; level++)
		for (uint64_t step = 0; step < BUCKET_STEPS; step++)
			*table++ = hist_index(step << BUCKET_SHIFT(level));
}

/* Returns whether the CPU has a sibling. An offline one has no list. */
static bool read_siblings(int cpu, struct tracer_core *core)
{
	DEFINE_BUFFER(text);
	struct cpulist threads;

	if (!file_read(
		    sysroot_path(
			    "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
			    cpu)
			    .s,
		    &text) &&
	    !cpulist_parse(text.data, &threads))
		for_each_cpu(thread, &threads)
			if (thread != cpu &&
			    core->nr_siblings < TRACER_SIBLINGS)
				core->siblings[core->nr_siblings++] = thread;
	return core->nr_siblings;
}

/*
 * Four for each thread that exists now, so that few have to search. sysinfo()
 * would give their number in 16 bits.
 */
static unsigned int task_slots(void)
{
	DEFINE_BUFFER(text);
	uint64_t threads = 0;

	if (!file_read(sysroot_path("/proc/loadavg").s, &text)) {
		const char *total = strchrnul(text.data, '/');

		total += !!*total;
		parse_u64_prefix(&total, &threads);
	}
	threads = min_u64(threads, MAX_THREADS);
	return round_up_pow2(max_u64(MIN_TASK_SLOTS, 4 * threads));
}

/* A name that ends in a star stands for all that begin so. */
static void choose_threads(struct ifs_bpf *bpf, const char *name)
{
	size_t len = strcspn(name, "*"), most = sizeof(struct tracer_comm) - 1;

	memcpy(&bpf->rodata->thread_name, name, min_u64(len, most));
	memset(&bpf->rodata->thread_mask, 0xff,
	       min_u64(len + !name[len], most));
}

static bool has_tracepoint(const char *name)
{
	return libbpf_find_vmlinux_btf_id(name, BPF_TRACE_RAW_TP) > 0;
}

static void configure(struct tracer *tracer, const struct tracer_config *config)
{
	struct ifs_bpf *bpf = tracer->bpf;
	unsigned int slots = task_slots();

	for (unsigned int cpu = 0; cpu < tracer->nr_cpus; cpu++)
		if (read_siblings((int)cpu, &tracer->cores[cpu]))
			bpf->rodata->use_smt = true;
	bpf->bss->deepest_level = TRACER_HIDDEN_LEVELS;
	bpf->rodata->use_v1 = config->use_v1;
	bpf->rodata->blame_armed = config->blame;
	bpf->rodata->want_details = config->details;
	bpf->rodata->sample_details = config->sample_details;
	bpf->rodata->has_psi = *file_line("/proc/pressure/memory").s;
	bpf->rodata->io_by_tasks = config->use_v1 || config->io_on_v1;
	bpf->rodata->node_pages = sysconf(_SC_PHYS_PAGES);
	bpf->rodata->wakes_show_receivers =
		config->blame &&
		(config->use_v1 || !has_tracepoint("sk_data_ready"));
	if (!has_tracepoint("block_getrq")) {
		bpf_program__set_autoload(bpf->progs.ifs_request, false);
		bpf_program__set_autoload(bpf->progs.ifs_served, false);
	}
	if (config->thread)
		choose_threads(bpf, config->thread);
	bpf->rodata->task_mask = slots - 1;
	bpf->rodata->cpu_mask = round_up_pow2(tracer->nr_cpus) - 1;
	tracer_fill_buckets(bpf->rodata->bucket_table);
	memset(bpf->bss->trigger_ns, 0xff, sizeof(bpf->bss->trigger_ns));
	bpf_map__set_max_entries(bpf->maps.cpus, tracer->nr_cpus);
	bpf_map__set_max_entries(bpf->maps.cores, tracer->nr_cpus);
	bpf_map__set_max_entries(bpf->maps.tasks, slots);
	if (!config->details)
		bpf_map__set_max_entries(bpf->maps.details, 1);
	if (!config->blame) {
		bpf_map__set_max_entries(bpf->maps.errands, 1);
		bpf_map__set_max_entries(bpf->maps.usages, 1);
		bpf_map__set_max_entries(bpf->maps.dirtiers, 1);
		bpf_map__set_max_entries(bpf->maps.blames, 1);
		bpf_map__set_max_entries(bpf->maps.names, 1);
	}
}

/* Far-apart salts keep an old entry from passing for another cgroup's. */
static void forget_routes(struct tracer *tracer)
{
	__atomic_add_fetch(&tracer->bpf->bss->route_salt, 0x9e3779b1U,
			   __ATOMIC_SEQ_CST);
}

static int publish_cores(struct tracer *tracer)
{
	int fd = bpf_map__fd(tracer->bpf->maps.cores), err = 0;

	for (__u32 cpu = 0; !err && cpu < tracer->nr_cpus; cpu++)
		err = bpf_map_update_elem(fd, &cpu, &tracer->cores[cpu], 0);
	return err;
}

static int find_features(struct tracer *tracer, const char **absent)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	int err = bpf_prog_test_run_opts(
		bpf_program__fd(tracer->bpf->progs.ifs_features), &run);

	if (!(run.retval & FEATURE_THROTTLE))
		absent[CAT_THROTTLE] =
			"this kernel has no CPU quotas (CONFIG_CFS_BANDWIDTH)";
	if (!bpf_program__autoload(tracer->bpf->progs.ifs_request))
		absent[CAT_IOWAIT] = "this kernel has no block devices";
	if (!tracer->bpf->rodata->use_smt)
		absent[CAT_SMT] = "no CPU has a sibling thread";
	absent[CAT_SPINLOCK] = spinlock_untraced(run.retval);
	absent[CAT_STEAL] =
		"BPF does not count it by cgroup; use the patched kernel";
	return err;
}

static int attach_scheduler(struct tracer *tracer)
{
	struct attachments *links = &tracer->links;
	const struct ifs_bpf *bpf = tracer->bpf;
	int err = attach_typed(links, bpf->progs.ifs_switch);

	err = err ?: attach_typed(links, bpf->progs.ifs_migrate);
	err = err ?: attach_typed(links, bpf->progs.ifs_wakeup_new);
	return err ?: attach_typed(links, bpf->progs.ifs_waking);
}

/* Each is on the tracepoint that its section names, if the kernel has that. */
static int attach_each(struct tracer *tracer,
		       const struct bpf_program *const *programs, size_t nr)
{
	int err = 0;

	for (size_t i = 0; !err && i < nr; i++)
		err = attach_if_there(
			&tracer->links, programs[i],
			basename(bpf_program__section_name(programs[i])));
	return err;
}

/* Sockets know only their cgroup in v2, so those come last. */
static int attach_behalf(struct tracer *tracer)
{
	const struct ifs_bpf *bpf = tracer->bpf;
	const struct bpf_program *const programs[] = {
		bpf->progs.ifs_work_end,     bpf->progs.ifs_work_start,
		bpf->progs.ifs_work_queued,  bpf->progs.ifs_writeback,
		bpf->progs.ifs_journal_used, bpf->progs.ifs_committed,
		bpf->progs.ifs_commit,	     bpf->progs.ifs_kswapd_wanted,
		bpf->progs.ifs_kswapd,	     bpf->progs.ifs_packet,
		bpf->progs.ifs_packet_sent,  bpf->progs.ifs_tcp,
		bpf->progs.ifs_datagram,     bpf->progs.ifs_udp_full,
	};

	return attach_each(tracer, programs,
			   ARRAY_SIZE(programs) -
				   (bpf->rodata->use_v1 ? 3 : 0));
}

/* A missing tracepoint costs only @cats, which are 1 << category each. */
static int tolerate(int err, unsigned int cats, const char **absent,
		    const char *note)
{
	if (err != -ENOENT)
		return err;
	for (int cat = 0; cat < TRACER_CATS; cat++)
		if (cats & 1U << cat)
			absent[cat] = note;
	return 0;
}

static int attach_interrupts(struct tracer *tracer, const char **absent)
{
	struct attachments *links = &tracer->links;
	const struct ifs_bpf *bpf = tracer->bpf;
	int err;

	err = attach_hardirqs(links, bpf->progs.ifs_irq_entry,
			      bpf->progs.ifs_vector_entry,
			      bpf->progs.ifs_irq_exit);
	err = tolerate(err, 1U << CAT_HARDIRQ, absent,
		       "this kernel lacks the irq_handler tracepoints");
	if (err)
		return err;
	err = attach_pair(links, bpf->progs.ifs_softirq_entry, "softirq_entry",
			  bpf->progs.ifs_softirq_exit, "softirq_exit");
	return tolerate(err, 1U << CAT_SOFTIRQ, absent,
			"this kernel lacks the softirq tracepoints");
}

static int attach_locks(struct tracer *tracer, const char **absent)
{
	const struct ifs_bpf *bpf = tracer->bpf;
	int err = attach_pair(&tracer->links, bpf->progs.ifs_lock_begin,
			      "contention_begin", bpf->progs.ifs_lock_end,
			      "contention_end");

	return tolerate(
		err, 1U << CAT_SPINLOCK | 1U << CAT_MUTEX | 1U << CAT_RWSEM,
		absent,
		"this kernel lacks the lock contention tracepoints of Linux 5.19");
}

static int attach_reclaim(struct tracer *tracer,
			  const struct bpf_program *begin, const char *name)
{
	return attach_pair(&tracer->links, begin,
			   short_text("%s_begin", name).s,
			   tracer->bpf->progs.ifs_reclaim_end,
			   short_text("%s_end", name).s);
}

/* A kernel lacks the other tracepoints only if it lacks what they are about. */
static int attach_stalls(struct tracer *tracer, const char **absent)
{
	static const char *const journal_waits[] = { "ext4_sync_file_enter",
						     "xfs_buf_iowait",
						     "xfs_log_force",
						     "xfs_log_grant_sleep" };
	const struct ifs_bpf *bpf = tracer->bpf;
	const struct bpf_program *const programs[] = {
		bpf->progs.ifs_cached,
		bpf->progs.ifs_dirtied,
	};
	const struct {
		const struct bpf_program *begin;
		const char *name;
	} optional[] = {
		{ bpf->progs.ifs_reclaim_memcg, "mm_vmscan_memcg_reclaim" },
		{ bpf->progs.ifs_reclaim_node, "mm_vmscan_node_reclaim" },
		{ bpf->progs.ifs_compact, "mm_compaction" },
	};
	int err = tolerate(attach_reclaim(tracer, bpf->progs.ifs_reclaim_node,
					  "mm_vmscan_direct_reclaim"),
			   1U << CAT_MEMSTALL, absent,
			   "this kernel lacks the tracepoints of reclaim");

	array_for_each(one, optional, ARRAY_SIZE(optional))
		err = err   ?:
			      tolerate(attach_reclaim(tracer, one->begin,
						      one->name),
				       0, absent, NULL);
	array_for_each(name, journal_waits, ARRAY_SIZE(journal_waits))
		err = err   ?:
			      attach_if_there(&tracer->links,
					      bpf->progs.ifs_journal_wait,
					      *name);
	if (bpf_program__autoload(bpf->progs.ifs_request)) {
		err = err   ?:
			      attach_typed(&tracer->links,
					   bpf->progs.ifs_served);
		err = err   ?:
			      attach_typed(&tracer->links,
					   bpf->progs.ifs_request);
	}
	return err ?: attach_each(tracer, programs, ARRAY_SIZE(programs));
}

static int start(struct tracer *tracer, const struct tracer_config *config,
		 const char **absent, struct reason *why)
{
	int err = libbpf_num_possible_cpus();

	if (err < 0)
		return reason_set(why, err, "cannot count the CPUs: %m");
	tracer->nr_cpus = err;
	tracer->cores = aligned_alloc(sizeof(*tracer->cores),
				      tracer->nr_cpus * sizeof(*tracer->cores));
	tracer->bpf = ifs_bpf__open();
	if (!tracer->cores || !tracer->bpf)
		return no_memory(why);
	memset(tracer->cores, 0, tracer->nr_cpus * sizeof(*tracer->cores));
	configure(tracer, config);
	err = attach_load(tracer->bpf->skeleton, why);
	if (err)
		return err;
	forget_routes(tracer);
	err = publish_cores(tracer);
	err = err ?: find_features(tracer, absent);
	tracer->bpf->bss->started_ns = clock_mono_ns();
	err = err ?: attach_scheduler(tracer);
	err = err ?: attach_locks(tracer, absent);
	err = err ?: attach_stalls(tracer, absent);
	if (!err && !config->waits_only)
		err = attach_interrupts(tracer, absent);
	if (!err && !config->waits_only && config->blame)
		err = attach_behalf(tracer);
	return reason_if(why, err, "cannot attach the BPF programs: %m");
}

int tracer_open(struct tracer **out, const struct tracer_config *config,
		const char **absent, struct reason *why)
{
	int err = attach_prepare(why);
	struct tracer *tracer;

	if (err)
		return err;
	tracer = calloc(1, sizeof(*tracer));
	if (!tracer)
		return no_memory(why);
	err = start(tracer, config, absent, why);
	/* libbpf has just freed its copy of the kernel's types: megabytes. */
	malloc_trim(0);
	if (err)
		tracer_close(tracer);
	else
		*out = tracer;
	return err;
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	attach_close(&tracer->links);
	for (int i = 0; i < MAX_CHUNKS; i++)
		if (tracer->chunk[i])
			munmap(tracer->chunk[i], CHUNK_BYTES);
	ifs_bpf__destroy(tracer->bpf);
	free(tracer->cores);
	free(tracer);
}

unsigned int tracer_spread(const struct tracer *tracer)
{
	return min_u64(round_up_pow2(tracer->nr_cpus), MAX_SPREAD);
}

int tracer_reserve(struct tracer *tracer, unsigned int index)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	__u32 chunk = index / CHUNK_ROWS;
	void *rows;
	int fd, err;

	if (tracer->chunk[chunk])
		return 0;
	fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "ifs_rows", sizeof(__u32),
			    sizeof(struct tracer_row), CHUNK_ROWS, &options);
	if (fd < 0)
		return fd;
	rows = mmap(NULL, CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    0);
	if (rows == MAP_FAILED) {
		err = -errno;
		goto out;
	}
	err = bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.chunks), &chunk,
				  &fd, 0);
	if (err)
		munmap(rows, CHUNK_BYTES);
	else
		tracer->chunk[chunk] = rows;
out:
	close(fd);
	return err;
}

struct tracer_row *tracer_row(const struct tracer *tracer, unsigned int index)
{
	return &tracer->chunk[index / CHUNK_ROWS][index % CHUNK_ROWS];
}

int tracer_watch(struct tracer *tracer, uint64_t id, unsigned int first,
		 unsigned int nr)
{
	__u32 route = ROUTE_WATCHED | (nr - 1) << ROUTE_CPU_SHIFT | first;
	int err = bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.watched),
				      &id, &route, 0);

	forget_routes(tracer);
	return err;
}

void tracer_watch_depth(struct tracer *tracer, unsigned int levels)
{
	__u32 *deepest = &tracer->bpf->bss->deepest_level;

	if (levels + TRACER_HIDDEN_LEVELS <= *deepest)
		return;
	*deepest = levels + TRACER_HIDDEN_LEVELS;
	forget_routes(tracer);
}

void tracer_unwatch(struct tracer *tracer, uint64_t id)
{
	bpf_map_delete_elem(bpf_map__fd(tracer->bpf->maps.watched), &id);
	forget_routes(tracer);
}

void tracer_note_longest(struct tracer *tracer, int cat, uint64_t ns)
{
	__u64 *limit_ns = &tracer->bpf->bss->trigger_ns[cat];

	*limit_ns = min_u64(*limit_ns, ns);
}

void tracer_stack_device(struct tracer *tracer, dev_t device, dev_t disk)
{
	__u32 key = major(device) << TRACER_MINOR_BITS | minor(device);
	__u32 value = major(disk) << TRACER_MINOR_BITS | minor(disk);

	bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.disks), &key, &value,
			    0);
}

static int seed_waits(struct tracer *tracer)
{
	int link = bpf_link_create(bpf_program__fd(tracer->bpf->progs.ifs_seed),
				   0, BPF_TRACE_ITER, NULL);
	int fd = link < 0 ? link : bpf_iter_create(link), err = fd < 0 ? fd : 0;
	char nothing;

	/* The kernel pauses after each million tasks. */
	while (!err && read(fd, &nothing, 1) < 0)
		err = errno == EAGAIN ? 0 : -errno;
	if (fd >= 0)
		close(fd);
	if (link >= 0)
		close(link);
	return err;
}

int tracer_settle(struct tracer *tracer, bool seed)
{
	const struct ifs_bpf *bpf = tracer->bpf;
	int err = 0;

	/*
	 * This brings our run queue's clock up to date, for the program to
	 * read.
	 */
	clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (__u64 first = 0; !err && first <= bpf->rodata->task_mask;
	     first += SETTLE_SLOTS) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &first,
			    .ctx_size_in = sizeof(first));

		err = bpf_prog_test_run_opts(
			bpf_program__fd(bpf->progs.ifs_settle), &run);
	}
	return err || !seed ? err : seed_waits(tracer);
}

/* Empties one of the two tables of sums. Give the function that fits it. */
static int take_sums(const struct bpf_map *map, tracer_blame_fn *blame_fn,
		     tracer_detail_fn *detail_fn, void *arg)
{
	union {
		struct blame_key blame[BLAME_BATCH];
		struct detail_key detail[BLAME_BATCH];
	} keys;
	struct blame_sum sums[BLAME_BATCH];
	__u32 position = 0;
	int more, err = 0;

	do {
		__u32 nr = BLAME_BATCH;

		more = bpf_map_lookup_and_delete_batch(bpf_map__fd(map),
						       &position, &position,
						       &keys, sums, &nr, NULL);
		if (more && more != -ENOENT)
			return more;
		for (__u32 i = 0; !err && i < nr; i++)
			err = blame_fn ?
				      blame_fn(&keys.blame[i], &sums[i], arg) :
				      detail_fn(&keys.detail[i], &sums[i], arg);
	} while (!err && more != -ENOENT);
	return err;
}

int tracer_take_blames(struct tracer *tracer, tracer_blame_fn *fn, void *arg)
{
	/* Each cgroup that runs then notes its name again, so none ages out. */
	forget_routes(tracer);
	return take_sums(tracer->bpf->maps.blames, fn, NULL, arg);
}

int tracer_take_details(struct tracer *tracer, tracer_detail_fn *fn, void *arg)
{
	return take_sums(tracer->bpf->maps.details, NULL, fn, arg);
}

bool tracer_name(const struct tracer *tracer, uint64_t who,
		 struct tracer_name *name)
{
	return !bpf_map_lookup_elem(bpf_map__fd(tracer->bpf->maps.names), &who,
				    name);
}

void tracer_rename(struct tracer *tracer, uint64_t who,
		   const struct tracer_name *name)
{
	bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.names), &who, name,
			    BPF_EXIST);
}

void tracer_losses(const struct tracer *tracer, struct tracer_losses *losses)
{
	losses->missed_runs = attach_missed_runs(tracer->bpf->skeleton);
	losses->task_table_full = tracer->bpf->bss->task_table_full;
}
