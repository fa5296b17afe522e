// SPDX-License-Identifier: GPL-2.0-only
/* Disks of known speed, from null_blk, and loads for them. */
#include <glob.h>
#include <linux/dm-ioctl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/swap.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "selftest.h"

#define CONFIGFS "/sys/kernel/config"
#define PREFIX "ifs_test"
#define DISK_MB 512
#define SAVED_VM "/run/" PREFIX ".vm."

static void set_attribute(const char *dir, const char *name, s64 value)
{
	char path[256], text[32];

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	snprintf(text, sizeof(text), "%lld", value);
	require(!try_write(path, text), "%s: %m", path);
}

static void note_number(struct disk *disk)
{
	struct stat st;

	require(!stat(disk->path, &st), "%s: %m", disk->path);
	snprintf(disk->number, sizeof(disk->number), "%u:%u", major(st.st_rdev),
		 minor(st.st_rdev));
}

static struct disk make_disk(s64 service_ns, bool polled)
{
	static int disks;
	struct disk disk;
	char dir[128];

	mount("configfs", CONFIGFS, "configfs", 0, NULL);
	snprintf(dir, sizeof(dir), CONFIGFS "/nullb/" PREFIX "%d", disks);
	snprintf(disk.path, sizeof(disk.path), "/dev/" PREFIX "%d", disks++);
	if (mkdir(dir, 0755))
		skip("needs null_blk and configfs");
	set_attribute(dir, "size", DISK_MB);
	set_attribute(dir, "memory_backed", 1);
	set_attribute(dir, "hw_queue_depth", 1);
	set_attribute(dir, "poll_queues", polled);
	set_attribute(dir, "irqmode", service_ns ? 2 : 0);
	set_attribute(dir, "completion_nsec", service_ns);
	set_attribute(dir, "power", 1);
	note_number(&disk);
	return disk;
}

/* With no @service_ns, a request ends as it is made. */
struct disk disk_new(s64 service_ns)
{
	return make_disk(service_ns, false);
}

/* It also has a queue for polling, whose requests take no time. */
struct disk disk_polled(s64 service_ns)
{
	return make_disk(service_ns, true);
}

/* @table is that of one linear target, or NULL. Returns the device, or 0. */
static dev_t mapper_call(unsigned long command, const char *table)
{
	struct {
		struct dm_ioctl head;
		struct dm_target_spec target;
		char table[128];
	} call = {
		.head = { { DM_VERSION_MAJOR },
			  sizeof(call),
			  sizeof(call.head),
			  !!table,
			  .name = PREFIX },
		.target = { .length = DISK_MB * MB / 512,
			    .target_type = "linear" },
	};
	int fd = open("/dev/mapper/control", O_RDWR), err;

	snprintf(call.table, sizeof(call.table), "%s", table ?: "");
	err = ioctl(fd, command, &call);
	close(fd);
	return err ? 0 : call.head.dev;
}

struct disk disk_stacked(const struct disk *below)
{
	dev_t dev = mapper_call(DM_DEV_CREATE, NULL);
	struct disk disk;
	char table[64];

	if (!dev)
		skip("needs the device mapper");
	snprintf(table, sizeof(table), "%s 0", below->number);
	require(mapper_call(DM_TABLE_LOAD, table) &&
			mapper_call(DM_DEV_SUSPEND, NULL),
		"device mapper: %m");
	snprintf(disk.path, sizeof(disk.path), "/dev/dm-%u", minor(dev));
	note_number(&disk);
	return disk;
}

static void format(const char *program, const char *option, const char *value,
		   const struct disk *disk)
{
	char path[64];
	int status;
	pid_t pid;

	snprintf(path, sizeof(path), "/sbin/%s", program);
	pid = fork();
	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execl(path, program, option, value, disk->path, NULL);
		_exit(127);
	}
	require(waitpid(pid, &status, 0) == pid, "%s: %m", program);
	if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
		skip("needs mkswap, mkfs.ext4 and mkfs.xfs");
	require(!status, "%s failed", program);
}

/* A new "ext4" or "xfs" on /tmp, for the caller and its later children. */
void disk_mount(const struct disk *disk, const char *type)
{
	if (strcmp(type, "xfs") != 0)
		format("mkfs.ext4", "-qE", "lazy_journal_init", disk);
	else
		format("mkfs.xfs", "--unsupported", "-qlsize=6m", disk);
	private_tmp();
	if (mount(disk->path, "/tmp", type, 0,
		  strcmp(type, "xfs") ? "noinit_itable" : NULL))
		skip("needs ext4 and XFS");
}

void disk_swap_on(const struct disk *disk)
{
	format("mkswap", "-L", PREFIX, disk);
	if (swapon(disk->path, 0))
		skip("needs CONFIG_SWAP");
}

/* Changes a sysctl of vm until the test ends. */
void set_vm(const char *name, s64 value)
{
	char path[128], text[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/sys/vm/%s", name);
	require(!try_read(path, text, sizeof(text)), "%s: %m", path);
	snprintf(path, sizeof(path), SAVED_VM "%s", name);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	require(fd >= 0 && !write_fd(fd, text), "%s: %m", path);
	close(fd);
	set_attribute("/proc/sys/vm", name, value);
}

void storage_restore(void)
{
	char path[128], text[32];
	glob_t found;
	size_t i;

	glob(SAVED_VM "*", 0, NULL, &found);
	for (i = 0; i < found.gl_pathc; i++) {
		try_read(found.gl_pathv[i], text, sizeof(text));
		snprintf(path, sizeof(path), "/proc/sys/vm/%s",
			 found.gl_pathv[i] + strlen(SAVED_VM));
		try_write(path, text);
		unlink(found.gl_pathv[i]);
	}
	globfree(&found);

	glob(CONFIGFS "/nullb/" PREFIX "*", 0, NULL, &found);
	if (found.gl_pathc)
		mapper_call(DM_DEV_REMOVE, NULL);
	for (i = 0; i < found.gl_pathc; i++) {
		snprintf(path, sizeof(path), "/dev%s",
			 strrchr(found.gl_pathv[i], '/'));
		swapoff(path);
		rmdir(found.gl_pathv[i]);
	}
	globfree(&found);
}

/* Without readahead, so that each read is one wait. */
int disk_open(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	require(fd >= 0, "%s: %m", path);
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	return fd;
}

void read_range(int fd, s64 from, s64 bytes, s64 each)
{
	static _Alignas(4096) char buffer[128 * KB];
	s64 at;

	for (at = from; at < from + bytes; at += each)
		require(pread(fd, buffer, each, at) == each, "read: %m");
}

/* Reads 4 KiB of self->command, self->ns times. */
void job_read_direct(struct worker *self)
{
	int fd = disk_open(self->command, O_RDONLY | O_DIRECT);

	read_range(fd, 0, self->ns * 4 * KB, 4 * KB);
	close(fd);
}

static void job_hog_disk(struct worker *self)
{
	int fd = disk_open(self->command, O_RDONLY | O_DIRECT);

	while (!self->stop)
		read_range(fd, self->pid % 256 * MB, 120 * KB, 120 * KB);
}

/* Keeps a large read waiting for @disk, until it is stopped. */
struct worker *disk_hog(const struct cgroup *cg, const struct disk *disk)
{
	struct worker *w = worker_new(cg, cpu_at(0));

	snprintf(w->command, sizeof(w->command), "%s", disk->path);
	worker_start(w, job_hog_disk, 0);
	return w;
}

void run_job(struct worker *w, void (*job)(struct worker *self), s64 ns,
	     const char *path)
{
	snprintf(w->command, sizeof(w->command), "%s", path);
	worker_start(w, job, ns);
	worker_wait(w);
}

/* Of its last job, by its own clocks and the @counters of its cgroup. */
s64 time_asleep(const struct worker *w, const struct counters *counters)
{
	return w->ended - w->began - w->cpu_ns - counters->of[RUNDELAY].total -
	       irq_time(counters);
}
