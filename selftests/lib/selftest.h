/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the test programs share. No call here returns an error: one that fails
 * ends the test, and the harness removes the test's processes and cgroups.
 */
#ifndef IFS_SELFTEST_H
#define IFS_SELFTEST_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

typedef long long s64;

#define US 1000LL
#define MS 1000000LL
#define SEC 1000000000LL
#define KB 1024LL
#define MB (1024 * KB)
#define NO_LIMIT LLONG_MAX
#define NOBODY 65534
#define TEXT_MAX 65536

#define ARRAY_SIZE(array) ((int)(sizeof(array) / sizeof(*(array))))

/* harness.c */

struct test {
	const char *name;
	void (*run)(void);
};

int run_tests(const struct test *tests, int count, int argc, char **argv);
int run_tests_anyway(const struct test *tests, int count, int argc,
		     char **argv);

/*
 * require() is for what nothing excuses.
 *
 * expect() is for what a host can break by stalling a virtual CPU. A miss fails
 * too, unless the host itself counted a stall that is long enough to explain
 * it. Then the test starts over. The values are nanoseconds, and the stall must
 * cover their distance from the range; other units need expect_count().
 *
 * provoked() is for a state that the test must reach and cannot force. The test
 * starts over without it, so the condition must not depend on IFS.
 */
void miss(s64 excuse_ns, const char *fmt, ...);
#define NEEDS_NO_STALL (-1)
#define verdict(fatal, ...) \
	miss((fatal) ? NO_LIMIT : NEEDS_NO_STALL, __VA_ARGS__)
#define require(ok, ...) \
	((ok) ? (void)0 : (verdict(true, __VA_ARGS__), abort()))
#define provoked(ok, ...) \
	((ok) ? (void)0 : (verdict(false, __VA_ARGS__), abort()))
#define expect_unless_stalled(ns, ok, ...) \
	((ok) ? (void)0 : (miss(ns, __VA_ARGS__), abort()))
#define expect(ok, ...) expect_unless_stalled(0, ok, __VA_ARGS__)
void require_range(const char *what, s64 value, s64 low, s64 high);
void expect_range(const char *what, s64 value, s64 low, s64 high);
void expect_count(const char *what, s64 value, s64 low, s64 high, s64 each_ns);
void expect_near(const char *what, s64 value, s64 truth, int percent,
		 s64 background);
void require_equal(const char *what, s64 value, s64 truth);
void expect_equal(const char *what, s64 value, s64 truth);
_Noreturn void skip(const char *reason);
void note(const char *fmt, ...);
void set_timeout(s64 ns);

/* stall.c */

/*
 * What to plant in real time. Steal time comes in steps of 10 ms, so a shorter
 * stall can go unseen and must fit within 5%. And few stalls are long enough to
 * excuse the loss of such an event.
 */
#define LONG_US 240000

s64 steal_time(const char *stat_path);
void stalls_init(void);
void stalls_reset(void);
void stalls_count_from_here(void);
s64 stalled_ns(void);

/* system.c */

s64 now(void);
s64 cpu_time(pid_t pid);
s64 switches(void);
void spin_once(void);
s64 spin(s64 ns);
void nap(s64 ns);
bool time_is_counted(void);
void *shared_alloc(size_t size);
int read_fd(int fd, char *text, size_t size);
int try_read(const char *path, char *text, size_t size);
int try_write(const char *path, const char *text);
int write_fd(int fd, const char *text);
s64 keyed_value(const char *text, const char *key);
s64 file_value(const char *path, const char *key);
bool booted_with(const char *word);
void cpus_init(void);
void cpus_restore(void);
int cpu_count(void);
int cpu_at(int index);
void need_cpus(int count);
int cpu_sibling(int cpu);
bool cpu_is_tickless(int cpu);
int cpu_set_online(int cpu, bool online);
void need_hotplug(int cpu);
void pin(pid_t pid, int cpu);
void set_fifo(pid_t pid, int priority);
void set_normal(pid_t pid);
void set_nice(pid_t pid, int nice);
s64 ipis_received(int cpu);
void private_tmp(void);
void become_nobody(void);

/* cgroup.c */

enum hierarchy {
	V2,
	V1,
	HIERARCHIES
};

/* The same path in cgroup v2 and in the v1 cpu hierarchy, where mounted. */
struct cgroup {
	char path[256];
	struct cgroup *parent;
};

extern struct cgroup root_cgroup, top_cgroup;
extern int cgroup_moves;

void cgroups_init(void);
void cgroups_restore(void);
bool mounted(enum hierarchy hier);
enum hierarchy main_hierarchy(void);
void need_v2(void);
const char *cg_file(const struct cgroup *cg, enum hierarchy hier,
		    const char *name);
int count_files(const char *dir);
int cg_open(const struct cgroup *cg, const char *name, int flags);
void cg_read(const struct cgroup *cg, const char *name, char *text);
int cg_mkdir(const struct cgroup *cg);
int cg_rmdir(const struct cgroup *cg);
void cg_name(struct cgroup *cg, struct cgroup *parent, const char *name);
struct cgroup *cg_child(struct cgroup *parent, const char *name);
struct cgroup *cg_new(const char *name);
void cg_remove(const struct cgroup *cg);
int cg_try_move(const struct cgroup *cg, pid_t pid);
void cg_move(const struct cgroup *cg, pid_t pid);
struct cgroup *cg_enter(const char *name, int cpu);
void cg_wait_freed(const struct cgroup *cg);
s64 cg_id(const struct cgroup *cg);
void cg_set_quota(struct cgroup *cg, s64 quota_ns, s64 period_ns);
void cg_set_weight(struct cgroup *cg, int weight);
void cg_control(const struct cgroup *cg, const char *controller);
const char *cg_limit(const struct cgroup *cg, const char *controller,
		     const char *file, const char *fmt, ...);
bool on_v1(const char *controller);
s64 cg_throttled_ns(const struct cgroup *cg);
s64 cg_throttled_count(const struct cgroup *cg);

/* counters.c */

enum category {
	SPINLOCK,
	MUTEX,
	SMT,
	RUNDELAY,
	WAKELAT,
	THROTTLE,
	SOFTIRQ,
	HARDIRQ,
	SLEEP,
	RWSEM,
	STEAL,
	MEMSTALL,
	IOWAIT,
	CATEGORIES
};

#define BUCKETS 98

struct counter {
	bool present;
	s64 total;
	s64 self;
	s64 events;
	s64 buckets[BUCKETS];
};

struct counters {
	struct counter of[CATEGORIES];
};

/* On a hybrid host, v1 is read between two readings of v2. */
struct snapshot {
	const struct cgroup *cg;
	struct counters first, v1, last;
	int moves;
};

extern const char *const category_names[CATEGORIES];

int category_find(const char *name);
s64 bucket_low(int bucket);
s64 take_key(char **line, const char *key);
void counters_parse(char *text, struct counters *counters);
struct counters *counters_read(const struct cgroup *cg, enum hierarchy hier);
void counters_subtract(struct counters *after, const struct counters *before);
struct snapshot *snapshot(const struct cgroup *cg);
struct counters *since(const struct snapshot *before);
s64 events_between(const struct counter *counter, s64 low, s64 high);
s64 events_over(const struct counter *counter, s64 ns);
s64 irq_time(const struct counters *counters);
void expect_one_event(const char *what, const struct counter *counter, s64 ns);
void expect_wait(const struct counters *counters, int cat, s64 ns);
void expect_wait_less(const struct counters *counters, int cat, s64 ns,
		      s64 ticks_ns);
void expect_quiet(const char *who, const struct counters *counters, int cat,
		  s64 planted_ns);

/* inject.c */

struct report {
	int err;
	s64 count;
	s64 ns;
	s64 nested_ns;
	s64 wait_ns;
	s64 backoffs;
	s64 switches;
	int victims;
	/* Of the first victim. */
	pid_t pid;
	char comm[64];
};

bool module_load(void);
void need_module(void);
void module_restore(void);
s64 module_value(const char *file);
struct report module_report(const char *file);
struct report try_inject(const char *command);
struct report inject(const char *fmt, ...);
bool steal_setup(void);
bool steal_is_injected(void);

/* worker.c */

/* A process that sleeps until it is given a job; this is shared with it. */
struct worker {
	pid_t pid;
	int go[2], done[2];
	void (*job)(struct worker *self);
	atomic_bool running, stop;
	/* Arguments. */
	s64 ns;
	char command[128];
	struct worker *other;
	/* Results. */
	s64 began, ended, cpu_ns;
	s64 longest_gap;
	struct report report;
};

struct worker *worker_new(const struct cgroup *cg, int cpu);
void worker_start(struct worker *w, void (*job)(struct worker *self), s64 ns);
void worker_inject(struct worker *w, const char *fmt, ...);
void worker_wait_running(struct worker *w);
void worker_wait_asleep(struct worker *w);
void worker_wait(struct worker *w);
void worker_stop(struct worker *w);
void worker_kill(struct worker *w);
int worker_cpu(const struct worker *w);
void job_spin(struct worker *self);
struct worker *spinner(const struct cgroup *cg, int cpu);
struct worker *fifo_hog(const struct cgroup *cg, int cpu);
s64 stalled_by(struct worker *hog, s64 ns);
void take_cpu(int cpu);
s64 contend(struct worker *holder, const char *hold, struct worker *waiter,
	    const char *lock);

/* storage.c */

/* It serves one request at a time, in a fixed time. */
struct disk {
	char path[64];
	char number[16];
};

void storage_restore(void);
struct disk disk_new(s64 service_ns);
struct disk disk_polled(s64 service_ns);
struct disk disk_stacked(const struct disk *below);
void disk_mount(const struct disk *disk, const char *type);
void disk_swap_on(const struct disk *disk);
void set_vm(const char *name, s64 value);
int disk_open(const char *path, int flags);
void read_range(int fd, s64 from, s64 bytes, s64 each);
void job_read_direct(struct worker *self);
struct worker *disk_hog(const struct cgroup *cg, const struct disk *disk);
void run_job(struct worker *w, void (*job)(struct worker *self), s64 ns,
	     const char *path);
s64 time_asleep(const struct worker *w, const struct counters *counters);

/* culprits.c */

#define CULPRITS_MAX 32

struct culprit {
	char kind[16];
	char name[1024];
	char words[128]; /* "via=net_rx caller=1 " */
	s64 entry, id, ns, samples;
};

/* One class of interference.culprits. */
struct blame {
	bool armed;
	s64 total, other, unknown, samples, dropped, quantum;
	int count;
	struct culprit culprits[CULPRITS_MAX];
};

void culprits_parse(char *text, struct blame blames[CATEGORIES]);
int culprits_hold(const struct cgroup *cg);
const struct blame *culprits_read(int fd, int cat);
const struct culprit *blame_find(const struct blame *blame, const char *kind,
				 const char *name);

s64 blame_marked(const struct blame *blame, const char *kind, const char *name,
		 const char *word);
void expect_blamed(const struct blame *blame, const char *kind,
		   const char *name, const char *word, int low, int high);

#endif /* IFS_SELFTEST_H */
