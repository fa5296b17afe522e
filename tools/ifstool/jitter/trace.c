// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <linux/magic.h>
#include <mntent.h>
#include <signal.h>
#include <sys/vfs.h>
#include <traceevent/kbuffer.h>
#include <tracefs.h>

#include "jitter/trace.h"
#include "util/child.h"
#include "util/file.h"
#include "util/parse.h"

#define INSTANCE_PREFIX "ifs-irqjitter-"
#define REMOVE_TRIES \
	200 /* 10 ms apart: a killed owner's files close in any order */

struct event_spec {
	const char *system, *event;
	enum irq_event_type type;
	enum jitter_kind kind;
	const char *number, *result, *name; /* fields */
};

static const struct event_spec required_events[] = {
	{ "irq", "irq_handler_entry", IRQ_EVENT_HARD_ENTRY, JITTER_LINE, "irq",
	  NULL, "name" },
	{ "irq", "irq_handler_exit", IRQ_EVENT_HARD_EXIT, JITTER_LINE, "irq",
	  "ret" },
	{ "irq", "softirq_raise", IRQ_EVENT_SOFT_RAISE, JITTER_SOFT, "vec" },
	{ "irq", "softirq_entry", IRQ_EVENT_SOFT_ENTRY, JITTER_SOFT, "vec" },
	{ "irq", "softirq_exit", IRQ_EVENT_SOFT_EXIT, JITTER_SOFT, "vec" },
};

static const struct event_spec napi_event = { "napi",	      "napi_poll",
					      IRQ_EVENT_NAPI, JITTER_DEVICE,
					      "work",	      "budget",
					      "dev_name" };

/* On x86 these bypass irq_handler_entry; on arm64 the timer and IPIs pass through it. */
static const char *const vectors[] = {
	"local_timer",		"reschedule",	  "call_function",
	"call_function_single", "irq_work",	  "x86_platform_ipi",
	"thermal_apic",		"threshold_apic", "deferred_error_apic",
	"error_apic",		"spurious_apic"
};

struct trace {
	char dir[PATH_MAX];
	char path[PATH_MAX + 64]; /* of the instance */
	struct tracefs_instance *instance;
	struct janitor janitor;
	struct tep_handle *tep;
	struct trace_layout layouts[ARRAY_SIZE(required_events) + 1 +
				    2 * ARRAY_SIZE(vectors)];
	size_t nr_layouts;
	char vector_names[256];
};

struct trace_cpu {
	struct trace *trace;
	int cpu;
	struct tracefs_cpu *pipe;
	struct kbuffer *kbuf;
	void *page;
	void *record; /* the next one in the page, or NULL */
	bool after_loss;
	uint64_t lost;
};

/* Not libtracefs's search: it mounts tracefs, or has debugfs do so. */
static int find_tracefs(struct trace *trace, const char *dir,
			struct reason *why)
{
	FILE *mounts = dir ? NULL : setmntent("/proc/self/mounts", "re");
	struct mntent *mount;
	struct statfs fs;

	while (mounts && !dir && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "tracefs"))
			dir = mount->mnt_dir;
	snprintf(trace->dir, sizeof(trace->dir), "%s", dir ?: "");
	if (mounts)
		endmntent(mounts);
	if (!dir)
		return reason_set(
			why, -ENOENT,
			"tracefs is not mounted; as root, run 'mount -t tracefs nodev /sys/kernel/tracing'");
	if (statfs(trace->dir, &fs))
		return reason_set(why, -errno,
				  "%s: %m; give --tracefs a mount of tracefs",
				  trace->dir);
	if (fs.f_type != TRACEFS_MAGIC)
		return reason_set(
			why, -ENOTSUP,
			"%s is not a mount of tracefs; 'grep tracefs /proc/mounts' lists them",
			trace->dir);
	return tracefs_set_tracing_dir(trace->dir) ? -ENOMEM : 0;
}

/*
 * Removes instances whose owner and janitor were both killed. One in use from
 * another pid namespace is safe too, as its open files make rmdir() fail.
 */
static void sweep_stale(const struct trace *trace)
{
	uint64_t pid;

	for_each_path(found, trace->dir, "instances/" INSTANCE_PREFIX "*")
		if (!parse_u64(strrchr(found.name, '-') + 1, &pid) &&
		    pid <= INT_MAX &&
		    ((pid_t)pid == getpid() ||
		     (kill((pid_t)pid, 0) && errno == ESRCH)))
			rmdir(found.path);
}

static int remove_instance(void *arg)
{
	const struct trace *trace = arg;
	int tries = REMOVE_TRIES;

	/* Stops the overhead even if someone else holds the instance open. */
	file_write(path_of("%s/events/enable", trace->path).s, "0");
	while (rmdir(trace->path) && errno != ENOENT) {
		if (errno != EBUSY || !--tries)
			return -errno;
		usleep(10000);
	}
	return 0;
}

static int create_instance(struct trace *trace, struct reason *why)
{
	int err = 0;

	snprintf(trace->path, sizeof(trace->path),
		 "%s/instances/" INSTANCE_PREFIX "%d", trace->dir, getpid());
	trace->instance = tracefs_instance_create(basename(trace->path));
	if (!trace->instance) {
		err = errno ? -errno : -EIO;
	} else if (!tracefs_instance_is_new(trace->instance)) {
		tracefs_instance_free(trace->instance);
		trace->instance = NULL;
		err = -EEXIST;
	}
	err = err ?: janitor_start(&trace->janitor, remove_instance, trace);
	return reason_if(why, err, "cannot create the trace instance %s: %m%s",
			 trace->path,
			 err == -EACCES || err == -EPERM ? "; run as root" :
							   "");
}

static int set_control(const struct trace *trace, const char *file,
		       const char *value, struct reason *why)
{
	int err = file_write(path_of("%s/%s", trace->path, file).s, value);

	return reason_if(why, err, "cannot set %s to %s in %s: %m", file, value,
			 trace->path);
}

static int size_buffers(const struct trace *trace,
			const struct trace_request *request, struct reason *why)
{
	const struct cpulist *cpus = request->cpus;
	int err = tracefs_instance_set_buffer_size(
		trace->instance, cpus ? 1 : request->buffer_kb, -1);

	for (int cpu = -1;
	     cpus && err >= 0 && (cpu = cpulist_next(cpus, cpu)) >= 0;)
		err = tracefs_instance_set_buffer_size(trace->instance,
						       request->buffer_kb, cpu);
	if (err < 0)
		return reason_set(why, -ENOMEM,
				  "cannot get a trace buffer of %" PRIu64
				  " KiB for each CPU; lower --buffer-kb",
				  request->buffer_kb);
	return 0;
}

/* The kernel wants hexadecimal in groups of 32 CPUs, and no more groups than it has. */
static int restrict_cpus(const struct trace *trace, const struct cpulist *cpus,
			 struct reason *why)
{
	char mask[CPULIST_MAX / 32 * 9 + 1] = "";
	int len = 0;

	for (int group = CPULIST_MAX / 32 - 1; group >= 0; group--) {
		uint32_t bits = cpus->bits[group / 2] >> group % 2 * 32;

		if (bits || len)
			len += snprintf(mask + len, sizeof(mask) - len,
					len ? ",%08x" : "%x", bits);
	}
	return set_control(trace, "tracing_cpumask", mask, why);
}

static bool find_field(struct tep_event *event, const char *name,
		       unsigned int *at)
{
	const struct tep_format_field *field =
		name ? tep_find_field(event, name) : NULL;

	if (field)
		*at = field->offset;
	return !name || (field && field->size == sizeof(uint32_t));
}

static int add_event(struct trace *trace, const struct event_spec *spec,
		     const char *source, struct reason *why)
{
	struct trace_layout layout = { .type = spec->type,
				       .kind = spec->kind,
				       .name = source };
	struct tep_event *event = NULL;
	int size = 0;
	char *format = tracefs_event_file_read(trace->instance, spec->system,
					       spec->event, "format", &size);

	if (format)
		tep_parse_format(trace->tep, &event, format, size,
				 spec->system);
	free(format);
	if (!event || !find_field(event, spec->number, &layout.number_at) ||
	    !find_field(event, spec->result, &layout.result_at) ||
	    !find_field(event, spec->name, &layout.name_at))
		return reason_set(
			why, -ENOTSUP,
			"this kernel's tracepoint %s:%s is missing or has an unknown format",
			spec->system, spec->event);
	layout.id = event->id;
	trace->layouts[trace->nr_layouts++] = layout;
	return set_control(
		trace,
		path_of("events/%s/%s/enable", spec->system, spec->event).s,
		"1", why);
}

static int add_vector(struct trace *trace, const char *name, struct reason *why)
{
	char event[64], *names_end = strchr(trace->vector_names, '\0');
	struct event_spec spec = { "irq_vectors", event, IRQ_EVENT_HARD_ENTRY,
				   JITTER_VECTOR, "vector" };
	int err;

	snprintf(event, sizeof(event), "%s_entry", name);
	if (!tracefs_event_file_exists(trace->instance, spec.system, event,
				       "format"))
		return 0;
	stpcpy(stpcpy(names_end, trace->vector_names[0] ? "," : ""), name);
	err = add_event(trace, &spec, name, why);
	snprintf(event, sizeof(event), "%s_exit", name);
	spec.type = IRQ_EVENT_HARD_EXIT;
	return err ?: add_event(trace, &spec, NULL, why);
}

static int add_events(struct trace *trace, bool napi, struct reason *why)
{
	int err = 0;

	trace->tep = tep_alloc();
	if (!trace->tep)
		return -ENOMEM;
	tep_set_long_size(trace->tep, sizeof(long));
	for (size_t i = 0; !err && i < ARRAY_SIZE(required_events); i++)
		err = add_event(trace, &required_events[i], NULL, why);
	for (size_t i = 0; !err && i < ARRAY_SIZE(vectors); i++)
		err = add_vector(trace, vectors[i], why);
	return err || !napi ? err : add_event(trace, &napi_event, NULL, why);
}

/* An instance copies the global options. The first two exist only in some kernels. */
static int set_options(const struct trace *trace, struct reason *why)
{
	set_control(trace, "options/stacktrace", "0", NULL);
	set_control(trace, "options/userstacktrace", "0", NULL);
	return set_control(trace, "options/overwrite", "1", why);
}

int trace_open(const struct trace_request *request, struct trace **out,
	       struct reason *why)
{
	struct trace *trace = calloc(1, sizeof(*trace));
	int err;

	*out = trace;
	if (!trace)
		return -ENOMEM;
	err = find_tracefs(trace, request->dir, why);
	if (err)
		return err;
	sweep_stale(trace);
	err = create_instance(trace, why);
	err = err ?: trace_record(trace, false, why);
	err = err ?: set_control(trace, "trace_clock", "mono", why);
	err = err ?: set_options(trace, why);
	err = err ?: size_buffers(trace, request, why);
	if (!err && request->cpus)
		err = restrict_cpus(trace, request->cpus, why);
	return err ?: add_events(trace, request->napi, why);
}

void trace_describe(const struct trace *trace, struct meta *facts)
{
	meta_text(facts, "instance", trace->path);
	meta_text(facts, "trace_clock", "mono");
	meta_text(facts, "vectors", trace->vector_names);
}

int trace_record(struct trace *trace, bool on, struct reason *why)
{
	return set_control(trace, "tracing_on", on ? "1" : "0", why);
}

int trace_close(struct trace *trace, struct reason *why)
{
	int err = 0;

	if (!trace)
		return 0;
	if (trace->instance) {
		tracefs_instance_free(trace->instance);
		err = janitor_finish(&trace->janitor);
	}
	if (err == -ECHILD)
		err = remove_instance(trace);
	reason_if(
		why, err,
		"cannot remove the trace instance %s: %m; close what reads it, then rmdir it",
		trace->path);
	tep_free(trace->tep);
	free(trace);
	return err;
}

int trace_cpu_open(struct trace *trace, int cpu, struct trace_cpu **out,
		   struct reason *why)
{
	struct trace_cpu *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return -ENOMEM;
	reader->trace = trace;
	reader->cpu = cpu;
	reader->kbuf = kbuffer_alloc(KBUFFER_LSIZE_SAME_AS_HOST,
				     KBUFFER_ENDIAN_SAME_AS_HOST);
	reader->pipe = tracefs_cpu_open(trace->instance, cpu, true);
	if (reader->pipe)
		reader->page = malloc(tracefs_cpu_read_size(reader->pipe));
	if (reader->kbuf && reader->page) {
		*out = reader;
		return 0;
	}
	err = reason_set(why, errno ? -errno : -EIO,
			 "cannot open the trace buffer of CPU %d: %s", cpu,
			 strerror(errno));
	trace_cpu_close(reader);
	return err;
}

int trace_cpu_next(struct trace_cpu *reader, struct irq_event *event)
{
	const struct trace *trace = reader->trace;

	while (!reader->record) {
		int got = tracefs_cpu_read(reader->pipe, reader->page, true);

		if (got <= 0)
			return got && errno != EAGAIN ? -errno : 0;
		if (kbuffer_load_subbuffer(reader->kbuf, reader->page))
			return -EBADMSG;
		reader->after_loss |= kbuffer_missed_events(reader->kbuf) != 0;
		reader->record = kbuffer_read_event(reader->kbuf, NULL);
	}
	trace_record_decode(trace->layouts, trace->nr_layouts, reader->record,
			    kbuffer_event_size(reader->kbuf), event);
	event->ns = kbuffer_timestamp(reader->kbuf);
	event->after_loss = reader->after_loss;
	reader->after_loss = false;
	reader->record = kbuffer_next_event(reader->kbuf, NULL);
	return 1;
}

int trace_cpu_lost(struct trace_cpu *reader, uint64_t *lost)
{
	uint64_t total = reader->lost;
	DEFINE_BUFFER(buf);
	int err = file_read(path_of("%s/per_cpu/cpu%d/stats",
				    reader->trace->path, reader->cpu)
				    .s,
			    &buf);

	err = err ?: trace_stats_lost(buf.data, &total);
	*lost = sub_or_zero(total, reader->lost);
	reader->lost = total;
	return err;
}

void trace_cpu_close(struct trace_cpu *reader)
{
	if (!reader)
		return;
	tracefs_cpu_close(reader->pipe);
	if (reader->kbuf)
		kbuffer_free(reader->kbuf);
	free(reader->page);
	free(reader);
}
