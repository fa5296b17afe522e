// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "jitter/probe.h"
#include "util/cpulist.h"
#include "util/file.h"
#include "util/ticker.h"

#define CPU_DIR "/sys/devices/system/cpu"

static volatile sig_atomic_t stop_signal;
static struct cpulist inherited;

static void note_signal(int signal)
{
	stop_signal = signal;
	pipe_hurry();
}

int session_signal(void)
{
	return stop_signal;
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = note_signal,
				    .sa_flags = SA_RESTART };
	struct sigaction hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	/* A closed pipe must end in cleanup, not in sudden death. */
	signal(SIGPIPE, SIG_IGN);
}

static int set_affinity(const struct cpulist *cpus)
{
	return sched_setaffinity(0, sizeof(cpus->bits),
				 (const cpu_set_t *)cpus->bits) ?
		       -errno :
		       0;
}

/* Isolated CPUs are outside the inherited mask, so the kernel decides. */
int session_pin(struct jitter_run *run)
{
	struct cpulist one = {};
	int err;

	cpulist_add(&one, run->config.cpu);
	err = set_affinity(&one);
	if (err)
		jitter_fail(
			run, err,
			"cannot run on CPU %d: it is offline, absent or outside our cpuset (online: %s); give another with -c",
			run->config.cpu,
			meta_get(&run->host, "cpus") ?: "unknown");
	return err;
}

/* The rest of the first line that starts with @key, past any colon. */
static void file_fact(struct meta *facts, const char *name, const char *path,
		      const char *key)
{
	DEFINE_BUFFER(buf);
	char *text = file_read(path, &buf) ? NULL : strstr(buf.data, key);

	if (text) {
		text += strlen(key);
		text += strspn(text, "\t :");
		text[strcspn(text, "\n")] = '\0';
	}
	meta_text(facts, name, text);
}

static void describe_host(struct meta *host)
{
	static const char *const files[][3] = {
		{ "cpu_model", "/proc/cpuinfo", "model name" },
		{ "cpus", CPU_DIR "/online", "" },
		{ "isolated_cpus", CPU_DIR "/isolated", "" },
		{ "nohz_full_cpus", CPU_DIR "/nohz_full", "" },
		{ "clocksource",
		  "/sys/devices/system/clocksource/clocksource0/current_clocksource",
		  "" },
		{ "thp_enabled", "/sys/kernel/mm/transparent_hugepage/enabled",
		  "" },
	};
	struct utsname names;

	uname(&names);
	meta_text(host, "host", names.nodename);
	meta_text(host, "kernel", names.release);
	meta_text(host, "machine", names.machine);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		file_fact(host, files[i][0], files[i][1], files[i][2]);
}

static void describe_placement(struct meta *host, int cpu)
{
	static const char *const policies[] = { "other",    "fifo", "rr",
						"batch",    NULL,   "idle",
						"deadline", "ext" };
	unsigned int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
	struct sched_param param = {};

	meta_int(host, "cpu", cpu);
	file_fact(host, "smt_siblings",
		  sysroot_path(CPU_DIR "/cpu%d/topology/thread_siblings_list",
			       cpu)
			  .s,
		  "");
	file_fact(
		host, "governor",
		sysroot_path(CPU_DIR "/cpu%d/cpufreq/scaling_governor", cpu).s,
		"");
	sched_getparam(0, &param);
	meta_text(host, "sched_policy",
		  policy < ARRAY_SIZE(policies) ? policies[policy] : NULL);
	meta_int(host, "sched_priority", param.sched_priority);
	meta_int(host, "nice", getpriority(PRIO_PROCESS, 0));
}

/* Housekeeping gathers on low numbers: measure the last CPU, collect on the first. */
static int default_cpu(enum jitter_tool tool)
{
	int last = 0;

	if (tool == JITTER_IRQ)
		return cpulist_next(&inherited, -1);
	for_each_cpu(cpu, &inherited)
		last = cpu;
	return last;
}

int session_open(struct jitter_run *run)
{
	if (*sysroot())
		return jitter_fail(
			run, -EINVAL,
			"--sysroot does not apply: a probe measures the machine that it runs on");
	if (sched_getaffinity(0, sizeof(inherited.bits),
			      (cpu_set_t *)inherited.bits))
		return -errno;
	if (run->config.cpu < 0)
		run->config.cpu = default_cpu(run->config.tool);
	catch_signals();
	describe_host(&run->host);
	describe_placement(&run->host, run->config.cpu);
	return session_pin(run);
}

int session_start(struct jitter_run *run, uint64_t start_ns)
{
	run->start_ns = start_ns;
	run->start_unix_ns = clock_wall_ns() - (clock_mono_ns() - start_ns);
	if (run->config.duration_ns)
		pipe_set_end(start_ns + run->config.duration_ns);
	return jitter_run_start(run);
}

void session_close(void)
{
	if (cpulist_count(&inherited))
		set_affinity(&inherited);
}
