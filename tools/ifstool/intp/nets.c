// SPDX-License-Identifier: GPL-2.0-only
/*
 * nets: the time in the NET_TX and NET_RX softirqs, over all CPUs. A cgroup's
 * is what ran on top of its tasks; the host's includes idle CPUs and ksoftirqd.
 */

#include "ebpf/softirq.h"
#include "intp/backend.h"
#include "irq/irq.h"
#include "source/source.h"

#define NET_TX_VECTOR 2
#define NET_RX_VECTOR 3

struct measured {
	struct host_softirqs *host;
	struct source source; /* opened only if the caller brings no readings */

	struct snapshot own_reading;
	struct counter ns, lost;
};

static bool is_allowed(const struct metric_context *ctx, const char *name)
{
	const char *source = ctx->config->source;

	return !source || !strcasecmp(source, "auto") ||
	       strcasestr(source, name);
}

static int open_source(struct measured *m, const struct target *cgroup,
		       const char *name, struct reason *why)
{
	int err = source_open(&m->source, name, SOURCE_CULPRITS, cgroup, why);

	if (err)
		return err;
	if (m->source.no_culprits)
		return reason_set(why, -EPERM, "%s", m->source.no_culprits);
	return source_attach(&m->source, cgroup, why);
}

static int open_cgroup(struct measured *m, const struct metric_context *ctx,
		       const char *name, struct reason *why)
{
	if (!ctx->reading)
		return open_source(m, ctx->subject.cgroup, name, why);
	if (!ctx->reading->cat[CAT_SOFTIRQ].blamed)
		return reason_set(why, -ENODATA,
				  "softirq culprits are not being recorded");
	return 0;
}

static int kernel_open(void *state, struct metric_context *ctx,
		       struct reason *why)
{
	const char *file = "interference.raw";
	int fd;

	if (!is_allowed(ctx, "kernel"))
		return -ENOENT;
	if (!ctx->subject.cgroup)
		return reason_set(
			is_allowed(ctx, "bpf") ? NULL : why, -ENOENT,
			"it measures only cgroups; give -G, or use BPF");
	fd = target_open_file(ctx->subject.cgroup, file, O_PATH, NULL);
	if (fd < 0)
		return reason_set(why, fd, "the cgroup has no %s", file);
	close(fd);
	return open_cgroup(state, ctx, "kernel", why);
}

static int bpf_open(void *state, struct metric_context *ctx, struct reason *why)
{
	struct measured *m = state;

	if (!is_allowed(ctx, "bpf"))
		return -ENOENT;
	if (ctx->subject.cgroup)
		return open_cgroup(m, ctx, "bpf", why);
	return host_softirqs_open(&m->host, why);
}

static int sum_culprits(const struct snapshot *reading, uint64_t *ns)
{
	if (!reading || !reading->cat[CAT_SOFTIRQ].blamed)
		return -ENODATA;
	for_each_culprit(c, &reading->culprits)
		if (c->cat == CAT_SOFTIRQ &&
		    (c->via == VIA_NET_RX ||
		     (c->kind == CULPRIT_SOFTIRQ &&
		      (c->id == NET_TX_VECTOR || c->id == NET_RX_VECTOR))))
			*ns += c->ns;
	return 0;
}

static void note_limits(struct measured *m, const struct snapshot *reading,
			struct metric_value *v)
{
	uint64_t quantum_ns = blame_of(&reading->cat[CAT_SOFTIRQ]).quantum_ns;

	if (quantum_ns)
		backend_note(v, "short softirqs are sampled, in steps of %s",
			     text_ns((double)quantum_ns).s);
	if (counter_advance(&m->lost, snapshot_missed(reading)) > 0)
		backend_degrade(v, "the source lost events in this window");
}

static void measured_read(void *state, struct metric_context *ctx,
			  struct metric_value *v)
{
	struct measured *m = state;
	const struct snapshot *reading = m->source.attached ? &m->own_reading :
							      ctx->reading;
	struct reason why = { "the source gave no softirq time" };
	int err = m->source.attached ?
			  source_read(&m->source, &m->own_reading, &why) :
			  0;
	uint64_t ns = 0;

	v->of_target = !m->host;
	if (m->host)
		err = host_softirqs_read(
			m->host, 1U << NET_TX_VECTOR | 1U << NET_RX_VECTOR,
			&ns);
	else if (!err)
		err = sum_culprits(reading, &ns);
	if (err) {
		m->ns.known = false;
		backend_note(v, "%s", why.text);
		return;
	}
	backend_set_cpu_time(ctx, v, counter_advance(&m->ns, ns));
	if (!m->host)
		note_limits(m, reading, v);
}

static void measured_close(void *state)
{
	struct measured *m = state;

	source_close(&m->source);
	host_softirqs_close(m->host);
	snapshot_free(&m->own_reading);
}

BACKEND(nets_kernel, METRIC_NETS, "kernel", struct measured, kernel_open,
	measured_read, measured_close);
BACKEND(nets_bpf, METRIC_NETS, "bpf", struct measured, bpf_open, measured_read,
	measured_close);

struct estimate {
	struct irq_reader softirqs;
	struct cpu_ticks ticks;
};

static int estimate_open(void *state, struct metric_context *ctx,
			 struct reason *why)
{
	struct estimate *e = state;

	e->softirqs.file = IRQ_FILE_SOFT;
	return backend_read_ticks(ctx, &e->ticks, why) ?:
		       irq_reader_read(&e->softirqs, why);
}

static double network_share(const struct irq_reader *softirqs)
{
	uint64_t runs = 0;

	for (size_t i = 0; i < softirqs->table.nr_rows; i++) {
		const char *label = softirqs->table.rows[i].label;

		if (!strcmp(label, "NET_RX") || !strcmp(label, "NET_TX"))
			runs += softirqs->counts.rows[i].total;
	}
	return runs ? (double)runs / (double)softirqs->counts.total : 0;
}

static void estimate_read(void *state, struct metric_context *ctx,
			  struct metric_value *v)
{
	struct cpu_ticks now, delta;
	struct estimate *e = state;
	struct reason why;
	uint64_t all;

	if (backend_read_ticks(ctx, &now, &why) ||
	    irq_reader_read(&e->softirqs, &why)) {
		backend_note(v, "%s", why.text);
		return;
	}
	all = cpu_ticks_advance(&e->ticks, &now, &delta);
	if (!all) {
		backend_note(v, NO_TICK);
		return;
	}
	backend_set_cpu_share(v, &delta,
			      (double)delta.field[CPU_SOFTIRQ] / (double)all *
				      network_share(&e->softirqs));
	backend_degrade(
		v,
		"an estimate: all softirq time, times the network's share of softirq runs");
}

static void estimate_close(void *state)
{
	irq_reader_free(&((struct estimate *)state)->softirqs);
}

BACKEND(nets_procfs, METRIC_NETS, "procfs", struct estimate, estimate_open,
	estimate_read, estimate_close);
