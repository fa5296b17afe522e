// SPDX-License-Identifier: GPL-2.0-only
/*
 * The collector wakes on its own timer. Waiting on the buffers instead would
 * have the observed CPUs send it interrupts.
 */
#include <sched.h>

#include "jitter/probe.h"
#include "jitter/trace.h"
#include "util/file.h"

#define POLL_NS (20 * NSEC_PER_MSEC)
/* A record is stamped before it is committed, and its CPU may stall in between. */
#define GRACE_NS (20 * NSEC_PER_MSEC)

struct stream {
	struct trace_cpu *reader;
	struct irq_pairer pairer;
	struct irq_event head; /* read, but not yet due */
	bool has_head;
};

struct collector {
	struct jitter_run *run;
	const struct trace_request *request;
	struct trace *trace;
	struct reason why;
	struct cpulist online;
	struct stream *streams;
	size_t nr_streams, cap;
	uint64_t last_ns; /* of the latest event taken, on CLOCK_MONOTONIC */
};

static bool is_observed(const struct collector *c, int cpu)
{
	return !c->request->cpus || cpulist_has(c->request->cpus, cpu);
}

static int add_stream(struct collector *c, int cpu)
{
	struct stream stream = { .pairer = { .run = c->run, .cpu = cpu } };
	int err;

	for (size_t i = 0; i < c->nr_streams; i++)
		if (c->streams[i].pairer.cpu == cpu)
			return 0;
	err = array_reserve(c->streams, c->cap, c->nr_streams + 1);
	err = err ?: trace_cpu_open(c->trace, cpu, &stream.reader, &c->why);
	if (!err)
		c->streams[c->nr_streams++] = stream;
	return err;
}

static int read_online(struct collector *c, struct cpulist *online)
{
	int err = cpulist_online(online);

	return reason_if(
		&c->why, err,
		"cannot read the list of online CPUs: %m; is /sys mounted?");
}

static int watch_hotplug(struct collector *c, uint64_t now_ns)
{
	struct cpulist before = c->online, changed;
	int err = read_online(c, &c->online);

	for (size_t i = 0; i < ARRAY_SIZE(changed.bits); i++)
		changed.bits[i] = before.bits[i] ^ c->online.bits[i];
	for_each_cpu(cpu, &changed) {
		struct jitter_hotplug change = { now_ns, cpu,
						 cpulist_has(&c->online, cpu),
						 is_observed(c, cpu) };

		err = err ?: jitter_run_hotplug(c->run, &change);
		if (!err && change.online && change.observed)
			err = add_stream(c, cpu);
	}
	if (sched_getcpu() != c->run->config.cpu)
		jitter_run_flaw(c->run, JITTER_MIGRATED);
	return err;
}

static int refill(struct collector *c, struct stream *stream)
{
	int got = trace_cpu_next(stream->reader, &stream->head);

	stream->has_head = got > 0;
	if (got < 0)
		return reason_set(&c->why, got,
				  "cannot read the trace buffer of CPU %d: %m",
				  stream->pairer.cpu);
	return 0;
}

static int take(struct collector *c, struct stream *stream)
{
	c->last_ns = max_u64(c->last_ns, stream->head.ns);
	return irq_pair(&stream->pairer, &stream->head) ?: refill(c, stream);
}

static struct stream *earliest(const struct collector *c, uint64_t before_ns)
{
	struct stream *best = NULL;

	for (size_t i = 0; i < c->nr_streams; i++) {
		if (c->streams[i].has_head &&
		    c->streams[i].head.ns < before_ns) {
			best = &c->streams[i];
			before_ns = best->head.ns;
		}
	}
	return best;
}

/* Takes the events before @until_ns. Only --raw and --samples need CPUs merged by time. */
static int drain(struct collector *c, uint64_t until_ns)
{
	bool merge = c->run->config.raw || c->run->config.samples;
	uint64_t before_ns = c->run->start_ns + until_ns;
	struct stream *stream;
	int err = 0;

	for (size_t i = 0; !err && i < c->nr_streams; i++) {
		stream = &c->streams[i];
		if (!stream->has_head)
			err = refill(c, stream);
		while (!err && !merge && stream->has_head &&
		       stream->head.ns < before_ns)
			err = take(c, stream);
	}
	while (!err && merge && jitter_run_wanted(c->run) &&
	       (stream = earliest(c, before_ns)))
		err = take(c, stream);
	return err;
}

static int close_window(struct collector *c, uint64_t end_ns)
{
	array_for_each(stream, c->streams, c->nr_streams) {
		uint64_t lost;
		int err = trace_cpu_lost(stream->reader, &lost);

		if (err)
			return reason_set(
				&c->why, err,
				"cannot read the trace statistics of CPU %d: %m",
				stream->pairer.cpu);
		jitter_run_count(c->run, JITTER_BUFFER_EVENTS, lost);
		/* The window ends inside a hole: it was not quiet, but unseen. */
		if (stream->has_head && stream->head.after_loss)
			jitter_run_flaw(c->run, JITTER_BUFFER_LOSS);
	}
	return jitter_window_close(c->run, end_ns);
}

/*
 * Reports the windows that end by @settled_ns, and with @final the rest too.
 * Returns 1 when the run is over.
 */
static int advance(struct collector *c, uint64_t settled_ns, bool final)
{
	struct jitter_run *run = c->run;

	for (;;) {
		uint64_t due = jitter_window_due(run);
		int err = drain(c, min_u64(due, settled_ns));

		if (err)
			return err;
		if (!jitter_run_wanted(run))
			return close_window(c, max_u64(c->last_ns - run->start_ns, run->window.start_ns)) ?: 1;
		if (settled_ns <= due && final)
			return close_window(c, settled_ns) ?: 1;
		if (settled_ns < due)
			return 0;
		if (jitter_window_is_last(run)) {
			run->signal = 0; /* too late to cut anything short */
			return close_window(c, due) ?: 1;
		}
		err = close_window(c, due);
		if (err)
			return err;
	}
}

static int step(struct collector *c)
{
	struct jitter_run *run = c->run;
	uint64_t now_ns;
	int err;

	if (!session_signal())
		nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
	run->signal = session_signal();
	now_ns = clock_mono_ns() - run->start_ns;
	err = watch_hotplug(c, now_ns);
	if (err || !run->signal)
		return err ?: advance(c, sub_or_zero(now_ns, GRACE_NS), false);
	nanosleep(&(struct timespec){ .tv_nsec = GRACE_NS }, NULL);
	return advance(c, now_ns, true);
}

static int prepare(struct collector *c)
{
	const struct cpulist *cpus = c->request->cpus ?: &c->online;
	int err = read_online(c, &c->online);

	for_each_cpu(cpu, cpus)
		if (!err && !cpulist_has(&c->online, cpu))
			err = reason_set(
				&c->why, -ENODEV,
				"--target-cpus: CPU %d is not online (online: %s)",
				cpu,
				meta_get(&c->run->host, "cpus") ?: "unknown");
	file_raise_limit();
	err = err ?: trace_open(c->request, &c->trace, &c->why);
	for_each_cpu(cpu, cpus)
		err = err ?: add_stream(c, cpu);
	if (!err)
		trace_describe(c->trace, &c->run->probe);
	err = err ?: trace_record(c->trace, true, &c->why);
	/* Lets handlers that were already running end before the run starts. */
	nanosleep(&(struct timespec){ .tv_nsec = GRACE_NS }, NULL);
	return err;
}

int irq_probe(struct jitter_run *run, const struct trace_request *request)
{
	struct collector c = { .run = run, .request = request };
	int ret = prepare(&c) ?: session_start(run, clock_mono_ns());

	while (!ret)
		ret = step(&c);
	if (ret < 0 && c.why.text[0])
		jitter_fail(run, ret, "%s", c.why.text);
	for (size_t i = 0; i < c.nr_streams; i++)
		trace_cpu_close(c.streams[i].reader);
	free(c.streams);
	if (trace_close(c.trace, &c.why)) {
		run->cleanup_failed = true;
		jitter_fail(run, 0, "%s", c.why.text);
	}
	return ret < 0 ? ret : 0;
}
