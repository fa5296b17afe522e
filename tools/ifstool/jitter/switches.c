// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "jitter/probe.h"
#include "util/file.h"

#define RING_BYTES (512 << 10) /* 8,192 switches */
#define NR_NAMES 256

/* PERF_RECORD_SWITCH_CPU_WIDE, with the sample_type below. */
struct switch_record {
	struct perf_event_header header;
	uint32_t other_pid, other_tid;
	uint32_t pid, tid;
	uint64_t ns;
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[16];
};

union perf_record {
	struct perf_event_header header;
	struct switch_record change;
	struct comm_record comm;
	uint64_t words[4];
};

struct task_name {
	uint32_t tid;
	char comm[JITTER_NAME_BYTES];
};

struct switches {
	struct perf_event_mmap_page *page;
	size_t bytes;
	uint32_t self;
	uint64_t since_ns; /* when the running task came on; 0 unless we wait */
	struct task_name names[NR_NAMES]; /* a cache, by tid */
};

int switches_open(int cpu, struct switches **out)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.context_switch = 1,
		.comm = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	struct switches s = { .bytes = RING_BYTES + getpagesize(),
			      .self = gettid() };
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	/* The mapping keeps the event alive. */
	s.page = mmap(NULL, s.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	err = s.page == MAP_FAILED ? -errno : 0;
	close(fd);
	if (err)
		return err;
	*out = malloc(sizeof(s));
	if (!*out) {
		munmap(s.page, s.bytes);
		return -ENOMEM;
	}
	**out = s;
	return 0;
}

static const char *name_of(struct switches *s, uint32_t tid)
{
	struct task_name *name = &s->names[tid % NR_NAMES];
	DEFINE_BUFFER(buf);

	if (!tid)
		return "(outside our pid namespace)";
	if (name->tid == tid)
		return name->comm;
	name->tid = tid;
	if (tid > INT32_MAX ||
	    file_read(sysroot_path("/proc/%u/comm", tid).s, &buf) || !buf.len)
		strcpy(name->comm, "(exited)");
	else
		snprintf(name->comm, sizeof(name->comm), "%.*s",
			 (int)buf.len - 1, buf.data);
	return name->comm;
}

/* A task that starts here may be gone before we can look it up. */
static void renamed(struct switches *s, const struct comm_record *record)
{
	struct task_name *name = &s->names[record->tid % NR_NAMES];

	name->tid = record->tid;
	snprintf(name->comm, sizeof(name->comm), "%.15s", record->comm);
}

static void switched_out(struct switches *s, const struct switch_record *record,
			 struct jitter_explanation *into)
{
	struct culprit task = { JITTER_PART_TASKS, CULPRIT_TASK };

	if (record->tid == s->self) {
		s->since_ns =
			record->header.misc &
					PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
				record->ns :
				0;
		return;
	}
	if (!s->since_ns)
		return;
	task.ns = sub_or_zero(record->ns, s->since_ns);
	s->since_ns = record->other_tid == s->self ? 0 : record->ns;
	if (!into)
		return;
	task.name = (char *)name_of(s, record->tid);
	jitter_explanation_blame(into, &task);
}

/* Word by word, since a record may wrap around the ring's end. */
static union perf_record record_at(const struct switches *s, uint64_t offset)
{
	const uint64_t *ring =
		(const void *)((const char *)s->page + s->bytes - RING_BYTES);
	union perf_record record;

	for (size_t i = 0; i < ARRAY_SIZE(record.words); i++)
		record.words[i] = ring[(offset / 8 + i) % (RING_BYTES / 8)];
	return record;
}

bool switches_drain(struct switches *s, struct jitter_explanation *into)
{
	uint64_t head = __atomic_load_n(&s->page->data_head, __ATOMIC_ACQUIRE);
	bool lost = false;

	for (uint64_t tail = s->page->data_tail; tail < head;) {
		union perf_record record = record_at(s, tail);

		if (record.header.type == PERF_RECORD_LOST) {
			lost = true;
			s->since_ns = 0;
		} else if (record.header.type == PERF_RECORD_COMM) {
			renamed(s, &record.comm);
		} else if (record.header.type == PERF_RECORD_SWITCH_CPU_WIDE &&
			   record.header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
			switched_out(s, &record.change, into);
		}
		tail += record.header.size;
	}
	__atomic_store_n(&s->page->data_tail, head, __ATOMIC_RELEASE);
	return lost;
}

void switches_close(struct switches *s)
{
	if (s)
		munmap(s->page, s->bytes);
	free(s);
}
