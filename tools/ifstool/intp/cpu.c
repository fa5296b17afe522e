// SPDX-License-Identifier: GPL-2.0-only
/* cpu: the subject's CPU time, as a share of all online CPUs. */

#include "intp/backend.h"

#define NO_USAGE "cannot read the cgroup's cpu.stat or cpuacct.usage: %s"

static int cgroup_open(void *state, struct metric_context *ctx,
		       struct reason *why)
{
	uint64_t ns;
	int err;

	if (!ctx->subject.cgroup)
		return -ENOENT;
	err = cpu_stat_usage_ns(ctx->subject.cgroup, &ns);
	return reason_if(why, err, NO_USAGE, strerror(-err));
}

static void cgroup_read(void *state, struct metric_context *ctx,
			struct metric_value *v)
{
	struct counter *usage = state;
	uint64_t ns;
	int err = cpu_stat_usage_ns(ctx->subject.cgroup, &ns);

	v->of_target = true;
	if (err) {
		usage->known = false;
		backend_note(v, NO_USAGE, strerror(-err));
		return;
	}
	backend_set_cpu_time(ctx, v, counter_advance(usage, ns));
}

BACKEND(cpu_cgroup, METRIC_CPU, "cgroup", struct counter, cgroup_open,
	cgroup_read);

static uint64_t clock_of(const struct process *process)
{
	struct timespec now;
	clockid_t clock;

	if (clock_getcpuclockid(process->pid, &clock) ||
	    clock_gettime(clock, &now))
		return process->cpu_ns; /* it ended since the refresh */
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static uint64_t ticks_of(const struct process *process)
{
	return process->stat.cpu_ticks * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

struct by_process {
	uint64_t (*time_of)(const struct process *process);
};

static void sum_processes(void *state, struct metric_context *ctx,
			  struct metric_value *v)
{
	const struct by_process *way = state;
	struct metric_target *subject = &ctx->subject;
	uint64_t sum = 0;

	array_for_each(process, subject->process, subject->nr_processes) {
		uint64_t ns = way->time_of(process);

		sum += sub_or_zero(ns, process->cpu_ns);
		process->cpu_ns = ns;
	}
	v->of_target = true;
	backend_set_cpu_time(ctx, v, (double)sum);
	if (subject->nr_ended)
		backend_degrade(
			v, "leaves out processes that ended in this window");
}

/* A clock is named by a PID of our namespace, which a sysroot's need not be. */
static int clock_open(void *state, struct metric_context *ctx,
		      struct reason *why)
{
	((struct by_process *)state)->time_of = clock_of;
	return ctx->subject.by_pid && !*sysroot() ? 0 : -ENOENT;
}

static int ticks_open(void *state, struct metric_context *ctx,
		      struct reason *why)
{
	((struct by_process *)state)->time_of = ticks_of;
	return ctx->subject.by_pid ? 0 : -ENOENT;
}

BACKEND(cpu_clock, METRIC_CPU, "cpu_clock", struct by_process, clock_open,
	sum_processes);
BACKEND(cpu_procfs_pid, METRIC_CPU, "procfs_pid", struct by_process, ticks_open,
	sum_processes);

/* Never a fallback: the host's use would be taken for the target's. */
static int system_open(void *state, struct metric_context *ctx,
		       struct reason *why)
{
	if (!subject_is_host(&ctx->subject) &&
	    !ctx->config->backend[METRIC_CPU])
		return -ENOENT;
	return backend_read_ticks(ctx, state, why);
}

static void system_read(void *state, struct metric_context *ctx,
			struct metric_value *v)
{
	struct cpu_ticks *base = state, now, delta;
	uint64_t all, unused;
	struct reason why;

	if (backend_read_ticks(ctx, &now, &why)) {
		backend_note(v, "%s", why.text);
		return;
	}
	if (now.field[CPU_IDLE] < base->field[CPU_IDLE])
		backend_degrade(
			v,
			"the idle time in /proc/stat fell, as it can when a CPU goes offline");
	all = cpu_ticks_advance(base, &now, &delta);
	if (!all) {
		backend_note(v, NO_TICK);
		return;
	}
	unused = delta.field[CPU_IDLE] + delta.field[CPU_IOWAIT] +
		 delta.field[CPU_STEAL];
	backend_set_cpu_share(v, &delta, (double)(all - unused) / (double)all);
}

BACKEND(cpu_procfs_system, METRIC_CPU, "procfs_system", struct cpu_ticks,
	system_open, system_read);
