// SPDX-License-Identifier: GPL-2.0-only
/* Chooses a backend for each metric, and reads them all. */

#include "intp/backend.h"
#include "intp/perf.h"
#include "irq/irq.h"

#define WANT_INTP ((1U << METRIC_NR) - 1)
#define WANT_INTERRUPTS (1U << METRIC_NR)

/* For each metric, the best first. */
static const struct metric_backend *const backends[] = {
	&netp_procfs,	&nets_kernel,	 &nets_bpf,	     &nets_procfs,
	&blk_diskstats, &mbw_resctrl,	 &mbw_uncore,	     &llcmr_custom,
	&llcmr_perf,	&llcmr_amd_l3,	 &llcocc_resctrl,    &cpu_cgroup,
	&cpu_clock,	&cpu_procfs_pid, &cpu_procfs_system,
};

struct metric_slot {
	const struct metric_backend *backend;
	void *state;
	uint64_t read_ns;
	struct metric_value
		unknown; /* its note says why better backends failed */
};

struct metrics {
	struct metric_context ctx;
	unsigned int wanted;
	bool started;
	struct metric_slot slot[METRIC_NR];
	struct metric_value value[METRIC_NR];
	struct irq_series irqs[2];
};

static int parse_list(const char *list, unsigned int *wanted)
{
	static const struct {
		const char *name;
		unsigned int mask;
	} sets[] = {
		{ "all", WANT_INTP | WANT_INTERRUPTS },
		{ "intp", WANT_INTP },
		{ "interrupts", WANT_INTERRUPTS },
		{ "none", 0 },
	};

	*wanted = 0;
	do {
		int len = (int)strcspn(list, ", ");
		struct short_text name = short_text("%.*s", len, list);
		int set = table_find(sets, name.s), id = metric_find(name.s);

		if (id < 0 && set < 0)
			return -EINVAL;
		*wanted |= id < 0 ? sets[set].mask : 1U << id;
		list += len + strspn(list + len, ", ");
	} while (*list);
	return 0;
}

#define LIST_WORDS \
	"netp, nets, blk, mbw, llcmr, llcocc, cpu, intp (all seven), interrupts, all or none"

static const char *opt_list(const char *text, void *field)
{
	unsigned int wanted;

	*(const char **)field = text;
	return parse_list(text, &wanted) ? "a list of " LIST_WORDS : NULL;
}

static const char *opt_rate(const char *text, void *field)
{
	if (opt_double(text, field) || *(double *)field < 1)
		return "bytes a second, such as 125000000 or 1.25e9";
	return NULL;
}

static const char *opt_disk(const char *text, void *field)
{
	return opt_strings(text_after(text, "/dev/") ?: text, field);
}

static const char *opt_cache_size(const char *text, void *field)
{
	if (opt_size(text, field) || !*(uint64_t *)field)
		return "a size above 0, such as 33554432 or 32M";
	return NULL;
}

#define FIELD(name) offsetof(struct metrics_config, name)

const struct opt metrics_options[] = {
	{ 0, "metrics", "LIST", opt_list, FIELD(list),
	  "measure only these: " LIST_WORDS },
	{ 0, "iface", "NAME", opt_strings, FIELD(ifaces),
	  "netp: consider only this interface; may repeat" },
	{ 0, "nic-speed-bps", "BYTES", opt_rate, FIELD(nic_bytes_per_s),
	  "netp: the link speed, in bytes (not bits) a second" },
	{ 0, "disk", "NAME", opt_disk, FIELD(disks),
	  "blk: consider only this device; may repeat" },
	{ 0, "mem-bw-max-bps", "BYTES", opt_rate, FIELD(mem_bytes_per_s),
	  "mbw: the host's peak, in bytes a second" },
	{ 0, "llc-size-bytes", "SIZE", opt_cache_size, FIELD(llc_bytes),
	  "llcocc: the size of all last-level caches together" },
	{ 0, "llc-ref-event", "EVENT", opt_string, FIELD(llc_ref_event),
	  "llcmr: count references with this PMU/TERMS/" },
	{ 0, "llc-miss-event", "EVENT", opt_string, FIELD(llc_miss_event),
	  "llcmr: and misses with this one" },
	{ 0, "no-perf-events", NULL, opt_flag, FIELD(no_perf),
	  "open no perf event" },
	{ 0, "no-resctrl", NULL, opt_flag, FIELD(no_resctrl),
	  "leave resctrl alone" },
	{ 0, "resctrl-take", NULL, opt_flag, FIELD(resctrl_take),
	  "borrow threads from other tools' monitoring groups" },
	{},
};

static int check_events(const struct metrics_config *config, struct reason *why)
{
	struct perf_spec spec;

	if (!config->llc_ref_event != !config->llc_miss_event)
		return reason_set(
			why, -EINVAL,
			"--llc-ref-event and --llc-miss-event go together; give both");
	if (!config->llc_ref_event)
		return 0;
	return pmu_event_parse(config->llc_ref_event, &spec, why) ?:
		       pmu_event_parse(config->llc_miss_event, &spec, why);
}

int metrics_open(struct metrics **out, const struct metrics_config *config,
		 const struct target *target, struct reason *why)
{
	int err = check_events(config, why);
	unsigned int wanted;
	struct metrics *m;

	if (err)
		return err;
	if (parse_list(config->list ?: "all", &wanted))
		return reason_set(
			why, -EINVAL,
			"--metrics '%s': expected a list of " LIST_WORDS,
			config->list);
	m = calloc(1, sizeof(*m));
	if (!m)
		return no_memory(why);
	m->ctx.config = config;
	m->wanted = wanted & ~config->disabled;
	m->irqs[0] = (struct irq_series){ EXTRA_INTERRUPTS, { IRQ_FILE_HARD } };
	m->irqs[1] = (struct irq_series){ EXTRA_SOFTIRQS, { IRQ_FILE_SOFT } };
	err = subject_open(&m->ctx.subject, target, config->pids,
			   config->nr_pids);
	if (err) {
		metrics_close(m);
		return reason_set(why, err, "cannot follow the processes: %m");
	}
	*out = m;
	return 0;
}

static void close_slot(struct metric_slot *slot)
{
	if (slot->backend && slot->backend->close)
		slot->backend->close(slot->state);
	free(slot->state);
	slot->backend = NULL;
	slot->state = NULL;
}

static void try_backend(struct metrics *m, const struct metric_backend *backend)
{
	struct metric_slot *slot = &m->slot[backend->id];
	struct reason why = { "" };

	slot->state = calloc(1, backend->state_size + 1);
	if (!slot->state) {
		backend_note(&slot->unknown, "out of memory");
		return;
	}
	slot->backend = backend;
	if (!backend->open(slot->state, &m->ctx, &why))
		return;
	close_slot(slot);
	if (why.text[0])
		backend_note(&slot->unknown, "%s: %s", backend->name, why.text);
}

static void choose_backend(struct metrics *m, enum metric_id id)
{
	const char *forced = m->ctx.config->backend[id];
	struct metric_slot *slot = &m->slot[id];

	metric_clear(&slot->unknown);
	slot->unknown.of_target = !subject_is_host(&m->ctx.subject);
	if (!(m->wanted & 1U << id)) {
		backend_note(&slot->unknown, METRIC_NOT_ASKED);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(backends) && !slot->backend; i++)
		if (backends[i]->id == id &&
		    (!forced || !strcmp(forced, backends[i]->name)))
			try_backend(m, backends[i]);
	if (!slot->backend && !slot->unknown.note[0])
		backend_note(
			&slot->unknown,
			"the backend %s does not apply to this target or CPU",
			forced ?: "list");
}

static void read_slot(struct metrics *m, struct metric_slot *slot,
		      struct metric_value *v)
{
	uint64_t now = clock_mono_ns();

	if (!slot->backend) {
		*v = slot->unknown;
		return;
	}
	metric_clear(v);
	snprintf(v->backend, sizeof(v->backend), "%s", slot->backend->name);
	m->ctx.seconds = slot->read_ns ? (double)(now - slot->read_ns) / 1e9 :
					 NAN;
	slot->backend->read(slot->state, &m->ctx, v);
	if (!slot->read_ns) {
		v->percent = NAN;
		v->value = NAN;
	} else if (isnan(v->percent) && !v->note[0]) {
		backend_note(v, "a counter restarted in this window");
	}
	/* What kept a better backend away is the remedy for a poorer one. */
	if ((v->degraded || !slot->read_ns) && slot->unknown.note[0])
		backend_note(v, "%s", slot->unknown.note);
	slot->read_ns = now;
}

static void count_cpus(struct metric_context *ctx)
{
	struct cpu_ticks ticks;

	if (!cpulist_online(&ctx->online))
		ctx->nr_cpus = cpulist_count(&ctx->online);
	else if (!backend_read_ticks(ctx, &ticks, NULL))
		ctx->nr_cpus = ticks.nr_cpus;
}

const struct metric_value *metrics_read(struct metrics *m,
					const struct snapshot *reading)
{
	m->ctx.reading = reading;
	if (m->wanted & WANT_INTP)
		count_cpus(&m->ctx);
	for (int id = 0; id < METRIC_NR && !m->started; id++)
		choose_backend(m, id);
	m->started = true;
	subject_refresh(&m->ctx.subject, &m->ctx.buf);
	for (int id = 0; id < METRIC_NR; id++)
		read_slot(m, &m->slot[id], &m->value[id]);
	m->ctx.reading = NULL;
	return m->value;
}

const struct metric_value *metrics_latest(const struct metrics *m)
{
	return m->value;
}

int metrics_sample(struct metrics *m, struct snapshot *reading)
{
	int err = 0;

	if (m->wanted & WANT_INTP)
		err = metric_store(reading, metrics_read(m, reading));
	for (size_t i = 0; i < ARRAY_SIZE(m->irqs) && !err; i++)
		if (m->wanted & WANT_INTERRUPTS)
			err = irq_series_sample(&m->irqs[i], reading);
	return err;
}

int metrics_describe(const struct metrics *m, struct meta *meta)
{
	int err = 0;

	for (int id = 0; id < METRIC_NR && !err; id++) {
		const struct metric_slot *slot = &m->slot[id];
		const char *why = slot->backend ? m->value[id].no_scale :
						  slot->unknown.note;

		if (!why || !(m->wanted & 1U << id))
			continue;
		err = meta_text(
			meta,
			short_text(EXTRA_INTP ".%s", metric_info[id].name).s,
			why);
	}
	for (size_t i = 0; i < ARRAY_SIZE(m->irqs) && !err; i++)
		if (m->irqs[i].why.text[0])
			err = meta_text(meta, m->irqs[i].group,
					m->irqs[i].why.text);
	return err;
}

bool metrics_target_gone(const struct metrics *m)
{
	return m->ctx.subject.gone;
}

const char *metrics_backend_find(enum metric_id id, const char *name)
{
	if (id == METRIC_NETP && !strcasecmp(name, "sysfs"))
		return netp_procfs.name; /* intp's name for it */
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (backends[i]->id == id &&
		    !strcasecmp(name, backends[i]->name))
			return backends[i]->name;
	return NULL;
}

struct phrase metrics_backend_list(enum metric_id id)
{
	struct phrase list = {};

	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (backends[i]->id == id)
			phrase_join(&list, ", ", backends[i]->name);
	return list;
}

void metrics_close(struct metrics *m)
{
	if (!m)
		return;
	for (int id = 0; id < METRIC_NR; id++)
		close_slot(&m->slot[id]);
	for (size_t i = 0; i < ARRAY_SIZE(m->irqs); i++)
		irq_series_free(&m->irqs[i]);
	resctrl_close(m->ctx.resctrl);
	subject_close(&m->ctx.subject);
	buffer_free(&m->ctx.buf);
	free(m);
}
