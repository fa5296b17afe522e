// SPDX-License-Identifier: GPL-2.0-only
/* iowait, on disks whose time for a request is known. */
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "lib/selftest.h"

#define SERVICE_NS (10 * MS)
#define READS 20
#define LOADS 3
#define IDLE_NS (500 * MS)

static struct cgroup *victim;
static struct worker *waiter;
static struct snapshot *before;
static int fd = -1;
static _Alignas(4096) char buffer[128 * KB];

static void new_victim(struct cgroup *parent)
{
	victim = cg_child(parent, "victim");
	waiter = worker_new(victim, cpu_at(0));
}

static void arm(void)
{
	if (mounted(V2) && fd < 0)
		fd = culprits_hold(victim);
	before = snapshot(victim);
}

static const struct blame *blame(void)
{
	return culprits_read(fd, IOWAIT);
}

static void expect_reads(void)
{
	struct counters *got = since(before);

	expect_near("iowait", got->of[IOWAIT].total, READS * SERVICE_NS, 5, 0);
	expect_count("events of one request's length",
		     events_between(&got->of[IOWAIT], SERVICE_NS * 95 / 100,
				    SERVICE_NS * 105 / 100),
		     READS, READS, SERVICE_NS / 20);
	require_equal("memstall", got->of[MEMSTALL].total, 0);
}

/* All of the last job's sleep was a wait for the disk. */
static void expect_all_asleep(void)
{
	struct counters *got = since(before);

	expect_near("iowait", got->of[IOWAIT].total, time_asleep(waiter, got),
		    5, 0);
}

/* All of its sleep but @own_ns, which its own requests took, was for @hog. */
static void expect_rest_blamed(const struct cgroup *hog, const char *word,
			       s64 own_ns)
{
	s64 asleep = time_asleep(waiter, since(before));
	int percent = (int)(100 * (asleep - own_ns) / asleep);

	expect_range("percent of its sleep behind others", percent, 30, 100);
	expect_blamed(blame(), "cgroup", hog->path, word, percent - 5,
		      percent + 5);
}

static void test_alone(void)
{
	struct disk disk = disk_new(SERVICE_NS);
	struct cgroup *control = cg_new("control");
	struct worker *sleeper = worker_new(control, cpu_at(0));
	struct snapshot *control_before = snapshot(control);

	new_victim(&top_cgroup);
	arm();
	worker_start(sleeper, job_spin, MS);
	run_job(waiter, job_read_direct, READS, disk.path);
	expect_reads();
	require_equal("iowait of the control",
		      since(control_before)->of[IOWAIT].total, 0);
	if (fd < 0)
		return;
	expect_blamed(blame(), "self", NULL, "", 95, 100);
	expect_blamed(blame(), "device", disk.number, "", 1, 5);
}

static void test_in_progress(void)
{
	struct disk disk = disk_new(3 * SEC);
	struct pollfd trigger = { .events = POLLPRI };
	s64 start;

	need_v2();
	new_victim(&top_cgroup);
	arm();
	trigger.fd = cg_open(victim, "interference.trigger", O_RDWR);
	require(!write_fd(trigger.fd, "iowait event 200000"), "trigger: %m");
	snprintf(waiter->command, sizeof(waiter->command), "%s", disk.path);
	start = now();
	worker_start(waiter, job_read_direct, 1);
	expect(poll(&trigger, 1, 1000) > 0, "no trigger fired during the wait");
	nap(SEC);
	expect_near("iowait so far", since(before)->of[IOWAIT].total,
		    now() - start, 5, 0);
	require_equal("events so far", since(before)->of[IOWAIT].events, 0);
	expect_blamed(blame(), "device", disk.number, "", 50, 100);
	worker_wait(waiter);
	expect_wait(since(before), IOWAIT, 3 * SEC);
}

/* The disk has served nobody yet, so the blame for what @first paid was put off. */
static void test_moved(void)
{
	struct disk disk = disk_new(SEC);
	struct cgroup *first = cg_new("first");

	need_v2();
	victim = cg_new("victim");
	waiter = worker_new(first, cpu_at(0));
	culprits_hold(first);
	arm();
	snprintf(waiter->command, sizeof(waiter->command), "%s", disk.path);
	worker_start(waiter, job_read_direct, 1);
	nap(SEC * 3 / 4);
	snapshot(first);
	cg_move(victim, waiter->pid);
	worker_wait(waiter);
	expect_near("iowait", since(before)->of[IOWAIT].total, SEC / 4, 10, 0);
	expect_near("blamed", blame()->total, since(before)->of[IOWAIT].total,
		    1, 0);
}

/* Otherwise it may take the disk's one tag again before a rival has run. */
static void job_read_in_turn(struct worker *self)
{
	int from = disk_open(self->command, O_RDONLY | O_DIRECT), i;

	for (i = 0; i < self->ns; i++) {
		read_range(from, 0, 4 * KB, 4 * KB);
		nap(200 * US);
	}
}

/* The decoy moves far more, on a disk of its own. */
static void test_neighbour(void)
{
	struct disk disk = disk_new(SERVICE_NS), other = disk_new(MS);
	struct cgroup *hog = cg_new("hog"), *decoy = cg_new("decoy");
	int i;

	need_v2();
	new_victim(&top_cgroup);
	arm();
	for (i = 0; i < 4; i++)
		disk_hog(hog, &disk);
	disk_hog(decoy, &other);
	set_fifo(waiter->pid, 10);
	run_job(waiter, job_read_in_turn, READS, disk.path);
	expect_all_asleep();
	expect_rest_blamed(hog, "", READS * SERVICE_NS);
	require_equal("blamed on the decoy",
		      blame_find(blame(), "cgroup", decoy->path)->ns, 0);
}

static const char *limit_reads(const struct cgroup *cg, const struct disk *disk,
			       int iops)
{
	static char name[512];

	if (on_v1("io"))
		cg_limit(cg, "io", "blkio.throttle.read_iops_device", "%s %d",
			 disk->number, iops);
	else
		cg_limit(cg, "io", "io.max", "%s riops=%d", disk->number, iops);
	snprintf(name, sizeof(name), "%s/%s", cg->path,
		 on_v1("io") ? "blkio.throttle" : "io.max");
	return name;
}

static void check_limit(const struct cgroup *limited)
{
	struct disk disk = disk_new(MS);
	const char *name = limit_reads(limited, &disk, 10);
	s64 held_ns;

	arm();
	run_job(waiter, job_read_direct, READS, disk.path);
	expect_all_asleep();
	expect_blamed(blame(), "limit", name, "", 90, 100);

	held_ns = blame_find(blame(), "limit", name)->ns;
	limit_reads(limited, &disk, 1000000);
	run_job(waiter, job_read_direct, READS, disk.path);
	require_equal("blamed on a limit that holds nothing",
		      blame_find(blame(), "limit", name)->ns, held_ns);
}

static void test_own_limit(void)
{
	need_v2();
	new_victim(&top_cgroup);
	check_limit(victim);
}

static void test_parents_limit(void)
{
	struct cgroup *pod = cg_new("pod");

	if (on_v1("io"))
		skip("a limit of v1 does not reach descendants");
	new_victim(pod);
	cg_control(victim, "io");
	check_limit(pod);
}

/* A worker submits what a limit held, and it is still its owner's. */
static void test_limited_neighbour(void)
{
	struct disk disk = disk_new(SERVICE_NS);
	struct cgroup *hog = cg_new("hog");
	int i;

	need_v2();
	new_victim(&top_cgroup);
	arm();
	for (i = 0; i < 8; i++)
		disk_hog(hog, &disk);
	limit_reads(hog, &disk, 60);
	nap(200 * MS);
	arm();
	run_job(waiter, job_read_direct, 2 * READS, disk.path);
	expect_blamed(blame(), "cgroup", hog->path, "", 30, 97);
	expect_blamed(blame(), "kthread", NULL, "", 0, 2);
}

/* One request at a time, in a ring that is never taken down. */
struct ring {
	int fd;
	unsigned int *tail, *head;
	struct io_uring_sqe *request;
	struct io_uring_cqe *results;
};

static struct ring ring_new(unsigned int flags)
{
	struct io_uring_params params = { .flags = flags };
	struct ring ring = { .fd = (int)syscall(SYS_io_uring_setup, 1,
						&params) };
	char *queues;

	if (ring.fd < 0)
		skip("needs io_uring");
	queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd,
		      IORING_OFF_SQ_RING);
	ring.request = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED,
			    ring.fd, IORING_OFF_SQES);
	ring.tail = (void *)(queues + params.sq_off.tail);
	ring.head = (void *)(queues + params.cq_off.head);
	ring.results = (void *)(queues + params.cq_off.cqes);
	return ring;
}

static void ring_read(const struct ring *ring, int from, int bytes)
{
	*ring->request = (struct io_uring_sqe){ IORING_OP_READ, .fd = from,
						.addr = (unsigned long)buffer,
						.len = bytes };
	++*ring->tail;
	require(syscall(SYS_io_uring_enter, ring->fd, 1, 1,
			IORING_ENTER_GETEVENTS, NULL, 0) == 1,
		"io_uring_enter: %m");
	require(ring->results[(*ring->head)++ & 1].res == bytes,
		"a read failed or was short");
}

static int sockets[2];

/* Reads self->ns times from the disk, and then once from the socket. */
static void job_ring(struct worker *self)
{
	int disk = disk_open(self->command, O_RDONLY | O_DIRECT);
	struct ring ring = ring_new(0);

	while (self->ns--)
		ring_read(&ring, disk, 4096);
	ring_read(&ring, sockets[0], 1);
}

static void start_ring(const struct disk *disk)
{
	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets),
		"socketpair: %m");
	close(ring_new(0).fd);
	new_victim(&top_cgroup);
	arm();
	snprintf(waiter->command, sizeof(waiter->command), "%s", disk->path);
	worker_start(waiter, job_ring, READS);
}

static void end_ring(void)
{
	write_fd(sockets[1], ".");
	worker_wait(waiter);
	expect_reads();
}

static void test_io_uring(void)
{
	struct disk disk = disk_new(SERVICE_NS);

	start_ring(&disk);
	nap(READS * SERVICE_NS + IDLE_NS);
	expect_reads();
	end_ring();
}

/* Polled requests end in batches, as those of NVMe do. */
static void test_batches(void)
{
	struct disk disk = disk_polled(SERVICE_NS);
	struct cgroup *hog = cg_enter("hog", cpu_at(0));
	int from = disk_open(disk.path, O_RDONLY | O_DIRECT);
	struct ring ring = ring_new(IORING_SETUP_IOPOLL);
	s64 end;

	need_v2();
	start_ring(&disk);
	for (end = now() + READS * SERVICE_NS + IDLE_NS; now() < end; nap(MS))
		ring_read(&ring, from, 64 * KB);
	/* The wake-up that follows is no part of this task's last completion. */
	nap(IDLE_NS);
	end_ring();
	expect_blamed(blame(), "cgroup", hog->path, "", 85, 97);
}

/* If it is open, each request follows a rest, and its end is told there. */
static int ends = -1;

static void job_aio(struct worker *self)
{
	struct iocb request = { .aio_fildes = disk_open(self->command,
							O_RDONLY | O_DIRECT),
				.aio_buf = (unsigned long)buffer,
				.aio_nbytes = 4096 },
		    *list = &request;
	aio_context_t context = 0;
	struct io_event event;

	require(!syscall(SYS_io_setup, 1, &context), "io_setup: %m");
	if (ends >= 0) {
		request.aio_flags = IOCB_FLAG_RESFD;
		request.aio_resfd = ends;
	}
	while (self->ns--) {
		if (ends >= 0)
			nap(2 * SERVICE_NS);
		require(syscall(SYS_io_submit, context, 1, &list) == 1 &&
				syscall(SYS_io_getevents, context, 1, 1, &event,
					NULL) == 1,
			"AIO: %m");
	}
	nap(IDLE_NS);
}

static void job_reap(struct worker *self)
{
	eventfd_t count;

	while (self->ns--)
		require(!eventfd_read(ends, &count), "eventfd: %m");
}

static void test_aio(void)
{
	struct disk disk = disk_new(SERVICE_NS);

	new_victim(&top_cgroup);
	arm();
	run_job(waiter, job_aio, READS, disk.path);
	expect_reads();
}

/* A worker makes the requests, long after they were submitted. */
static void test_aio_limit(void)
{
	struct disk disk = disk_new(MS);
	struct counters *got;
	const char *name;

	need_v2();
	new_victim(&top_cgroup);
	name = limit_reads(victim, &disk, 10);
	arm();
	run_job(waiter, job_aio, READS, disk.path);
	got = since(before);
	expect_near("iowait", got->of[IOWAIT].total,
		    time_asleep(waiter, got) - IDLE_NS, 5, 0);
	expect_blamed(blame(), "limit", name, "", 90, 100);
}

/* The victim is idle but while the disk has the request of another. */
static void check_reaper(int iops)
{
	struct disk disk = disk_new(SERVICE_NS);
	struct cgroup *other = cg_new("other");
	struct worker *submitter;

	ends = eventfd(0, 0);
	new_victim(&top_cgroup);
	submitter = worker_new(other, cpu_at(0));
	limit_reads(other, &disk, iops);
	snprintf(submitter->command, sizeof(submitter->command), "%s",
		 disk.path);
	arm();
	worker_start(waiter, job_reap, READS);
	worker_start(submitter, job_aio, READS);
	worker_wait(waiter);
	expect_reads();
}

static void test_reaper(void)
{
	check_reaper(1000000);
}

static void test_reaper_of_limited(void)
{
	check_reaper(10);
}

static void job_read_and_reap(struct worker *self)
{
	eventfd_t count;

	job_read_direct(self);
	self->report.count = 1;
	require(!eventfd_read(ends, &count), "eventfd: %m");
}

/* The limit that once held the victim's read is still holding those of another. */
static void test_reaper_once_held(void)
{
	struct disk disk = disk_new(MS), other = disk_new(SERVICE_NS);
	struct cgroup *pod = cg_new("pod");
	struct worker *filler = worker_new(cg_child(pod, "filler"), cpu_at(0));

	need_v2();
	if (on_v1("io"))
		skip("needs the io controller of v2");
	ends = eventfd(0, 0);
	new_victim(pod);
	limit_reads(pod, &disk, 10);
	snprintf(filler->command, sizeof(filler->command), "%s", disk.path);
	snprintf(waiter->command, sizeof(waiter->command), "%s", disk.path);
	worker_start(filler, job_read_direct, 5 * READS);
	nap(IDLE_NS);
	worker_start(waiter, job_read_and_reap, 1);
	while (!waiter->report.count)
		nap(SERVICE_NS);
	arm();
	nap(IDLE_NS);
	run_job(worker_new(cg_new("other"), cpu_at(0)), job_aio, 1, other.path);
	expect_near("iowait", since(before)->of[IOWAIT].total, SERVICE_NS, 5,
		    0);
}

static void job_dirty(struct worker *self)
{
	int file = disk_open(self->command, O_WRONLY | O_CREAT);

	for (; self->ns > 0; self->ns -= sizeof(buffer))
		require(write(file, buffer, sizeof(buffer)) > 0, "write: %m");
	close(file);
}

static void job_sync_all(struct worker *self)
{
	require(!syncfs(disk_open("/tmp", O_RDONLY)), "syncfs: %m");
}

/* The dirtier's cgroup is gone before any of its data is written. */
static void test_writeback(void)
{
	/* Even a debug kernel must make requests faster than they are served. */
	s64 service_ns = 4 * SERVICE_NS;
	struct disk disk = disk_new(service_ns);
	struct cgroup *hog = cg_new("hog"), *admin = cg_new("admin");
	struct worker *dirtier;

	need_v2();
	disk_mount(&disk, "ext4");
	new_victim(&top_cgroup);
	arm();
	dirtier = worker_new(hog, cpu_at(0));
	run_job(dirtier, job_dirty, 24 * MB, "/tmp/backup");
	worker_kill(dirtier);
	cg_remove(hog);
	cg_wait_freed(&top_cgroup);
	worker_start(worker_new(admin, cpu_at(0)), job_sync_all, 0);
	nap(20 * MS);
	run_job(waiter, job_read_direct, READS, disk.path);
	expect_rest_blamed(hog, "via=writeback", READS * service_ns);
	expect_blamed(blame(), "kthread", NULL, "", 0, 2);
}

/* Nobody saw it dirty the file, and the io controller does not know it. */
static void test_dirtied_before(void)
{
	s64 service_ns = 4 * SERVICE_NS;
	struct disk disk = disk_new(service_ns);
	struct cgroup *hog = cg_new("hog"), *admin = cg_new("admin");
	struct worker *owner;

	need_v2();
	if (on_v1("memory"))
		skip("needs the memory controller of v2");
	disk_mount(&disk, "ext4");
	new_victim(&top_cgroup);
	cg_control(hog, "memory");
	/* The file has its blocks, so that no request is for metadata. */
	owner = worker_new(&root_cgroup, cpu_at(0));
	run_job(owner, job_dirty, 24 * MB, "/tmp/backup");
	run_job(owner, job_sync_all, 0, "");
	try_write("/proc/sys/vm/drop_caches", "1");
	run_job(worker_new(hog, cpu_at(0)), job_dirty, 24 * MB, "/tmp/backup");
	arm();
	worker_start(worker_new(admin, cpu_at(0)), job_sync_all, 0);
	nap(20 * MS);
	run_job(waiter, job_read_direct, READS, disk.path);
	expect_rest_blamed(hog, "via=writeback", READS * service_ns);
}

/* Changes nothing but an inode, so all that it waits for is the journal. */
static void job_commit(struct worker *self)
{
	int file = disk_open(self->command, O_WRONLY | O_CREAT);

	while (self->ns-- && !self->stop)
		require(!fchmod(file, 0600 | (self->ns & 1)) && !fsync(file),
			"fsync: %m");
	close(file);
}

static void job_commit_all(struct worker *self)
{
	int file = disk_open(self->command, O_WRONLY | O_CREAT);

	while (self->ns--)
		require(!fchmod(file, 0600 | (self->ns & 1)) && !syncfs(file),
			"syncfs: %m");
	close(file);
}

static void job_make_folders(struct worker *self)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/%d", self->pid);
	mkdir(path, 0700);
	while (self->ns-- && !self->stop) {
		snprintf(path, sizeof(path), "/tmp/%d/%lld", self->pid,
			 self->ns);
		require(!mkdir(path, 0700), "mkdir: %m");
	}
}

static void check_commits(const char *type, void (*job)(struct worker *self))
{
	struct disk disk = disk_new(SERVICE_NS);

	disk_mount(&disk, type);
	new_victim(&top_cgroup);
	arm();
	run_job(waiter, job, READS, "/tmp/file");
	expect_range("its sleep", time_asleep(waiter, since(before)),
		     READS * SERVICE_NS, NO_LIMIT);
	expect_all_asleep();
}

static void test_ext4_commit(void)
{
	check_commits("ext4", job_commit);
}

static void test_xfs_commit(void)
{
	check_commits("xfs", job_commit);
}

static void test_xfs_sync(void)
{
	check_commits("xfs", job_commit_all);
}

/* Each attribute has a block of its own, and all of it goes through the log. */
static void job_fill_log(struct worker *self)
{
	static const char value[2800];
	char path[64];

	while (self->ns--) {
		snprintf(path, sizeof(path), "/tmp/%lld", self->ns);
		require(!mknod(path, S_IFREG | 0600, 0) &&
				!setxattr(path, "user.a", value, sizeof(value),
					  0),
			"%s: %m", path);
	}
}

static s64 sleeps_for_log_space(void)
{
	char text[4096], *row;

	try_read("/proc/fs/xfs/stat", text, sizeof(text));
	row = strstr(text, "push_ail ");
	require(row, "no row push_ail in /proc/fs/xfs/stat");
	return strtoll(strchr(row + strlen("push_ail "), ' '), NULL, 10);
}

/* The log is small, so a change must wait until older ones are in it, or in place. */
static void test_xfs_full_log(void)
{
	struct disk disk = disk_new(SERVICE_NS);
	s64 full;

	disk_mount(&disk, "xfs");
	new_victim(&top_cgroup);
	arm();
	full = -sleeps_for_log_space();
	run_job(waiter, job_fill_log, 2000, "");
	full += sleeps_for_log_space();
	require_range("waits for room in the log", full, 1, NO_LIMIT);
	expect_all_asleep();
}

static void test_journal_neighbour(void)
{
	struct disk disk = disk_new(2 * MS);
	struct cgroup *hog = cg_new("hog");
	struct worker *maker;

	need_v2();
	disk_mount(&disk, "ext4");
	new_victim(&top_cgroup);
	maker = worker_new(hog, cpu_at(0));
	arm();
	run_job(maker, job_make_folders, 500, "");
	run_job(waiter, job_commit, 1, "/tmp/file");
	expect_blamed(blame(), "cgroup", hog->path, "via=journal", 80, 97);
}

/*
 * A commit closes its transaction to new handles until the old ones end, and
 * those wait for the disk. The victim itself never asks for one.
 */
static void test_closed_transaction(void)
{
	struct disk disk = disk_new(SERVICE_NS);
	struct cgroup *other = cg_new("other");
	struct worker *syncer;
	int i;

	disk_mount(&disk, "ext4");
	new_victim(&top_cgroup);
	syncer = worker_new(other, cpu_at(0));
	snprintf(syncer->command, sizeof(syncer->command), "/tmp/file");
	worker_start(syncer, job_commit, 100000);
	for (i = 0; i < 3; i++)
		worker_start(worker_new(other, cpu_at(0)), job_make_folders,
			     100000);
	/* Until they have left the folder that all share, and its lock. */
	nap(SEC / 2);
	/* A wait for a CPU before its job would be taken off its sleep. */
	set_fifo(waiter->pid, 10);
	arm();
	run_job(waiter, job_make_folders, 1500, "");
	expect_all_asleep();
}

/* Only the journal's thread touches the disk for the victim. */
static void test_stacked(void)
{
	struct disk disk = disk_new(2 * MS), volume = disk_stacked(&disk);
	struct cgroup *hog = cg_new("hog");
	int i;

	need_v2();
	disk_mount(&volume, "ext4");
	new_victim(&top_cgroup);
	run_job(waiter, job_commit, 1, "/tmp/file");
	arm();
	for (i = 0; i < 4; i++)
		disk_hog(hog, &disk);
	run_job(waiter, job_commit, READS, "/tmp/file");
	expect_blamed(blame(), "cgroup", hog->path, "", 60, 97);
	expect_blamed(blame(), "device", disk.number, "", 1, 5);
}

static void job_read_around(struct worker *self)
{
	int from = disk_open(self->command, O_RDONLY | (int)self->ns);

	while (!self->stop)
		read_range(from, 0, 256 * MB, 64 * KB);
}

static void job_log(struct worker *self)
{
	while (!self->stop) {
		self->ns = MB;
		job_dirty(self);
		self->ns = 2;
		job_commit(self);
	}
}

/* Tasks that are in their waits move, and their cgroups and limits go away. */
static void test_churn(void)
{
	struct disk disk = disk_new(200 * US);
	struct cgroup *pod = cg_new("pod"), *last = NULL, *next;
	struct worker *loads[LOADS];
	s64 start = now();
	char name[16];
	int round, i;

	need_v2();
	disk_mount(&disk, "ext4");
	victim = pod;
	arm();
	for (i = 0; i < LOADS; i++) {
		loads[i] = worker_new(&root_cgroup, -1);
		snprintf(loads[i]->command, sizeof(loads[i]->command), "%s",
			 i ? disk.path : "/tmp/log");
	}
	for (round = 0; round < 40; round++, last = next) {
		snprintf(name, sizeof(name), "%d", round);
		next = cg_child(pod, name);
		for (i = 0; i < LOADS; i++)
			cg_move(next, loads[i]->pid);
		limit_reads(next, &disk, round & 1 ? 100 : 100000);
		cg_limit(next, "memory",
			 on_v1("memory") ? "memory.limit_in_bytes" :
					   "memory.max",
			 "4M");
		for (i = 0; !round && i < LOADS; i++)
			worker_start(loads[i], i ? job_read_around : job_log,
				     i == 1 ? O_DIRECT : 0);
		if (last)
			cg_remove(last);
		nap(100 * MS);
		blame();
		since(before);
	}
	/* A slow kernel has not filled any of those cgroups to its limit. */
	for (i = 0; i < 300 && !since(before)->of[MEMSTALL].total; i++)
		nap(100 * MS);
	for (i = MEMSTALL; i <= IOWAIT; i++)
		require_range(category_names[i], since(before)->of[i].total, 1,
			      LOADS * (now() - start));
}

static const struct test tests[] = {
	{ "alone", test_alone },
	{ "in_progress", test_in_progress },
	{ "moved", test_moved },
	{ "neighbour", test_neighbour },
	{ "own_limit", test_own_limit },
	{ "parents_limit", test_parents_limit },
	{ "limited_neighbour", test_limited_neighbour },
	{ "io_uring", test_io_uring },
	{ "batches", test_batches },
	{ "aio", test_aio },
	{ "aio_limit", test_aio_limit },
	{ "reaper", test_reaper },
	{ "reaper_of_limited", test_reaper_of_limited },
	{ "reaper_once_held", test_reaper_once_held },
	{ "writeback", test_writeback },
	{ "dirtied_before", test_dirtied_before },
	{ "ext4_commit", test_ext4_commit },
	{ "xfs_commit", test_xfs_commit },
	{ "xfs_sync", test_xfs_sync },
	{ "xfs_full_log", test_xfs_full_log },
	{ "journal_neighbour", test_journal_neighbour },
	{ "closed_transaction", test_closed_transaction },
	{ "stacked", test_stacked },
	{ "churn", test_churn },
};

int main(int argc, char **argv)
{
	/* Counted time flies while every task waits for a disk. */
	set_timeout(600 * SEC);
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
