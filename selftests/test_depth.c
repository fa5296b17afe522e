// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tenant chooses how deep its cgroups go. Work with interrupts off must not
 * grow with that depth, and nothing may be lost on the way up.
 *
 *	chain/d/d/...	DEEP levels, in cgroup v2 alone
 */
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>

#include "lib/selftest.h"

#define DEEP 600
#define SHALLOW 40
#define PEERS 4
#define LAPS 31
#define PRIORITY 20

static int dirs[DEEP + 1];
static struct cgroup *chain;

static void make_chain(void)
{
	int level;

	need_v2();
	chain = cg_new("chain");
	dirs[0] = cg_open(chain, "", O_PATH);
	for (level = 1; level <= DEEP; level++) {
		require(!mkdirat(dirs[level - 1], "d", 0755), "mkdir: %m");
		dirs[level] = openat(dirs[level - 1], "d", O_PATH);
		require(dirs[level] >= 0, "level %d: %m", level);
	}
}

/* The harness goes by whole paths, which would take long. */
static void remove_chain(void)
{
	int level;

	for (level = DEEP; level > 0; level--)
		require(!unlinkat(dirs[level - 1], "d", AT_REMOVEDIR),
			"rmdir at level %d: %m", level);
}

static int open_at(int level, const char *name, const char *text)
{
	int fd = openat(dirs[level], name, text ? O_RDWR : O_RDONLY);

	require(fd >= 0 && (!text || !write_fd(fd, text)), "%s: %m", name);
	return fd;
}

static void move_to(int level, pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	close(open_at(level, "cgroup.procs", text));
}

static void dismiss(struct worker *w)
{
	cg_move(&top_cgroup, w->pid);
	worker_kill(w);
}

static const struct counter *sleep_at(int level)
{
	struct counters *counters = shared_alloc(sizeof(*counters));
	int fd = open_at(level, "interference.raw", NULL);
	char text[TEXT_MAX];

	require(!read_fd(fd, text, sizeof(text)), "read: %m");
	close(fd);
	counters_parse(text, counters);
	return &counters->of[SLEEP];
}

static void sleep_in(struct worker *w, int level, s64 ns)
{
	move_to(level, w->pid);
	nap(ns);
	worker_start(w, job_spin, 0);
	worker_wait(w);
}

static void test_counts(void)
{
	static const int levels[] = { DEEP / 2, 0, DEEP, SHALLOW, 10 };
	struct worker *w = worker_new(&top_cgroup, cpu_at(0));
	s64 ns = 0, events = 0;
	int i;

	make_chain();
	for (i = 0; i < ARRAY_SIZE(levels); i++) {
		const struct counter *above;

		sleep_in(w, DEEP, 5 * MS);
		above = sleep_at(levels[i]);
		require_range("sleep", above->total, ns + 5 * MS, NO_LIMIT);
		require_equal("events", above->events, ++events);
		ns = sleep_at(DEEP)->self;
		require_equal("against the leaf's own", above->total, ns);
	}
	sleep_in(w, DEEP, 5 * MS);
	dismiss(w);
	remove_chain();
	cg_wait_freed(chain);
	require_equal("events after removal", sleep_at(0)->events, events + 1);
}

static int fired(int fd, int timeout_ms)
{
	struct pollfd pollfd = { .fd = fd, .events = POLLPRI };

	return poll(&pollfd, 1, timeout_ms) > 0 && pollfd.revents == POLLPRI;
}

/* A trigger for another category lies on the way, and one lies below. */
static void test_triggers(void)
{
	const char *file = "interference.trigger", *rule = "sleep event 20000";
	struct worker *w = worker_new(&top_cgroup, cpu_at(0));
	int top, middle, unlike, below;

	make_chain();
	below = open_at(DEEP, file, rule);
	top = open_at(0, file, rule);
	middle = open_at(DEEP / 2, file, rule);
	unlike = open_at(DEEP / 4, file, "mutex event 20000");
	sleep_in(w, DEEP - 1, 30 * MS);
	require(fired(top, 10000) && fired(middle, 10000), "one is silent");
	require(!fired(below, 0) && !fired(unlike, 0), "a wrong one fired");
	close(middle);
	sleep_in(w, DEEP - 1, 30 * MS);
	require(fired(top, 10000), "silent once the one below is closed");
	dismiss(w);
	remove_chain();
}

/* Real-time tasks that take turns on one CPU, and time the switches. */
struct relay {
	s64 left, switching, turns;
};

static struct relay *relay;

static void hand_over(void)
{
	relay->left = now();
	sched_yield();
	relay->switching += now() - relay->left;
	relay->turns++;
}

static void job_relay(struct worker *self)
{
	for (;;) {
		spin(self->ns);
		hand_over();
	}
}

static void prepare_relay(void)
{
	if (!time_is_counted())
		skip("needs a clock that counts instructions");
	make_chain();
	relay = shared_alloc(sizeof(*relay));
	pin(0, cpu_at(0));
	set_fifo(0, PRIORITY);
}

static struct worker *peer_at(int level)
{
	struct worker *w = worker_new(&top_cgroup, cpu_at(0));

	move_to(level, w->pid);
	set_fifo(w->pid, PRIORITY);
	return w;
}

static int compare(const void *a, const void *b)
{
	return (*(s64 *)a > *(s64 *)b) - (*(s64 *)a < *(s64 *)b);
}

/* The median time that a lap spends switching; @fd is read before each. */
static s64 lap_cost(int level, int fd, int warm_up)
{
	struct worker *peers[PEERS];
	char text[TEXT_MAX];
	s64 ns[LAPS];
	int i;

	for (i = 0; i < PEERS; i++)
		peers[i] = peer_at(level - i);
	for (i = 0; i < PEERS; i++)
		worker_start(peers[i], job_relay, 400 * US);
	for (i = 0; i < warm_up; i++)
		hand_over();
	relay->turns = 0;
	for (i = 0; i < LAPS; i++) {
		require(fd < 0 || !read_fd(fd, text, sizeof(text)), "read: %m");
		relay->switching = 0;
		hand_over();
		ns[i] = relay->switching;
	}
	require_equal("turns", relay->turns, LAPS * (PEERS + 1));
	for (i = 0; i < PEERS; i++)
		kill(peers[i]->pid, SIGKILL);
	for (i = 0; i < PEERS; i++)
		worker_kill(peers[i]);
	qsort(ns, LAPS, sizeof(*ns), compare);
	return ns[LAPS / 2];
}

static void check_flat(int fd, int warm_up)
{
	s64 shallow = lap_cost(SHALLOW, fd, warm_up);

	require_range("a deep lap against a shallow one",
		      lap_cost(DEEP, fd, warm_up), shallow * 9 / 10,
		      shallow * 11 / 10);
}

static void test_first_event_after_read(void)
{
	prepare_relay();
	check_flat(open_at(0, "interference.raw", NULL), 1);
	remove_chain();
}

static void test_event_that_fires(void)
{
	int fd;

	prepare_relay();
	fd = open_at(0, "interference.trigger", "rundelay event 1");
	check_flat(-1, 1);
	require(fired(fd, 10000), "the trigger is silent");
	remove_chain();
}

/* A lap makes 12 samples or more, and the worker gets no CPU to take them. */
static void test_dropped_sample(void)
{
	int top, inner, aside;
	s64 dropped;

	prepare_relay();
	top = open_at(0, "interference.culprits", "hold");
	inner = open_at(SHALLOW / 2, "interference.culprits", "hold");
	aside = culprits_hold(cg_child(chain, "aside"));
	check_flat(-1, 100);
	dropped = culprits_read(top, RUNDELAY)->dropped;
	require_range("dropped", dropped, 2 * LAPS * 12, NO_LIMIT);
	require_equal("further down", culprits_read(inner, RUNDELAY)->dropped,
		      dropped);
	require_equal("to the side", culprits_read(aside, RUNDELAY)->dropped,
		      0);
	remove_chain();
}

/* The time of the read that first finds a culprit at @level, and names it. */
static s64 naming_cost(int fd, int level)
{
	char text[TEXT_MAX], name[PATH_MAX], *end;
	struct worker *w = peer_at(level);
	s64 ns;

	require(!read_fd(fd, text, sizeof(text)), "read: %m");
	worker_start(w, job_relay, 2 * MS);
	hand_over();
	ns = cpu_time(0);
	require(!read_fd(fd, text, sizeof(text)), "read: %m");
	ns = cpu_time(0) - ns;
	worker_kill(w);

	end = stpcpy(stpcpy(name, "name="), chain->path);
	while (level--)
		end = stpcpy(end, "/d");
	stpcpy(end, "\n");
	require(strstr(text, name), "the culprit is not named");
	return ns;
}

/* Four times the depth may cost four times as much, and not sixteen. */
static void test_naming(void)
{
	s64 ns[2];
	int i;

	prepare_relay();
	for (i = 0; i < 2; i++) {
		struct cgroup *cg = cg_enter(i ? "deep" : "shallow", cpu_at(0));

		ns[i] = naming_cost(culprits_hold(cg), i ? DEEP : DEEP / 4);
	}
	require_range("naming a deep culprit", ns[1], ns[0], 4 * ns[0]);
	remove_chain();
}

static const struct test tests[] = {
	{ "counts", test_counts },
	{ "triggers", test_triggers },
	{ "first_event_after_read", test_first_event_after_read },
	{ "event_that_fires", test_event_that_fires },
	{ "dropped_sample", test_dropped_sample },
	{ "naming", test_naming },
};

int main(int argc, char **argv)
{
	return run_tests(tests, ARRAY_SIZE(tests), argc, argv);
}
