// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define DEBUG_VARIABLE "IFSTOOL_BPF_DEBUG"

static const struct {
	const char *name;
	unsigned int number;
} vectors[] = {
	{ "local_timer", 0xec },
	{ "reschedule", 0xfd },
	{ "call_function", 0xfc },
	{ "call_function_single", 0xfb },
	{ "irq_work", 0xf6 },
	{ "x86_platform_ipi", 0xf7 },
	{ "thermal_apic", 0xfa },
	{ "threshold_apic", 0xf9 },
	{ "deferred_error_apic", 0xf4 },
	{ "error_apic", 0xfe },
	{ "spurious_apic", 0xff },
};

static int load_failure(int err, struct reason *why)
{
	if (err == -EPERM)
		return reason_set(
			why, err,
			"loading BPF programs is not permitted: run as root, or with CAP_BPF and CAP_PERFMON");
	return reason_set(
		why, err,
		"the kernel refused the BPF programs (%m): they need Linux 6.1 or later with CONFIG_BPF_SYSCALL, CONFIG_BPF_EVENTS and CONFIG_FAIR_GROUP_SCHED; set " DEBUG_VARIABLE
		"=1 for the log");
}

int attach_prepare(struct reason *why)
{
	/* The smallest tracing program: "return 0". */
	const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int fd;

	if (!getenv(DEBUG_VARIABLE))
		libbpf_set_print(NULL);
	fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code,
			   ARRAY_SIZE(code), NULL);
	if (fd < 0)
		return load_failure(fd, why);
	close(fd);
	if (access(KERNEL_BTF, R_OK))
		return reason_set(
			why, -EOPNOTSUPP,
			KERNEL_BTF
			" cannot be read: BPF needs a kernel with CONFIG_DEBUG_INFO_BTF");
	return 0;
}

int attach_load(struct bpf_object_skeleton *skeleton, struct reason *why)
{
	int err = bpf_object__load_skeleton(skeleton);

	return err ? load_failure(err, why) : 0;
}

static int attach(struct attachments *links, const struct bpf_program *program,
		  const char *name)
{
	int fd;

	if (links->nr == (int)ARRAY_SIZE(links->fd))
		return -E2BIG;
	fd = bpf_raw_tracepoint_open(name, bpf_program__fd(program));
	if (fd < 0)
		return fd;
	links->fd[links->nr++] = fd;
	return 0;
}

int attach_typed(struct attachments *links, const struct bpf_program *program)
{
	return attach(links, program, NULL);
}

int attach_if_there(struct attachments *links,
		    const struct bpf_program *program, const char *name)
{
	int err = attach(links, program, name);

	return err == -ENOENT ? 0 : err;
}

int attach_pair(struct attachments *links, const struct bpf_program *start,
		const char *start_name, const struct bpf_program *end,
		const char *end_name)
{
	int err = attach(links, end, end_name);

	if (err)
		return err;
	err = attach(links, start, start_name);
	if (err)
		close(links->fd[--links->nr]);
	return err;
}

int attach_hardirqs(struct attachments *links, const struct bpf_program *device,
		    const struct bpf_program *vector,
		    const struct bpf_program *end)
{
	int err = attach_pair(links, device, "irq_handler_entry", end,
			      "irq_handler_exit");

	for (size_t i = 0; !err && i < ARRAY_SIZE(vectors); i++) {
		err = attach_pair(links, vector,
				  short_text("%s_entry", vectors[i].name).s,
				  end,
				  short_text("%s_exit", vectors[i].name).s);
		if (err == -ENOENT)
			err = 0;
	}
	return err;
}

const char *attach_vector_name(uint64_t vector)
{
	for (size_t i = 0; i < ARRAY_SIZE(vectors); i++)
		if (vectors[i].number == vector)
			return vectors[i].name;
	return NULL;
}

uint64_t attach_missed_runs(const struct bpf_object_skeleton *skeleton)
{
	struct bpf_program *program;
	uint64_t missed = 0;

	bpf_object__for_each_program(program, *skeleton->obj) {
		struct bpf_prog_info info = {};
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(bpf_program__fd(program), &info,
					    &size))
			missed += info.recursion_misses;
	}
	return missed;
}

void attach_close(struct attachments *links)
{
	while (links->nr)
		close(links->fd[--links->nr]);
}
