/* SPDX-License-Identifier: GPL-2.0-only */
/* Loading BPF programs, and hanging them on tracepoints that may be missing. */
#ifndef EBPF_ATTACH_H
#define EBPF_ATTACH_H

#include "util/msg.h"

struct bpf_object_skeleton;
struct bpf_program;

/*
 * Start it zeroed. Nothing is pinned, so the programs go with the descriptors,
 * however the process ends.
 */
struct attachments {
	int fd[40];
	int nr;
};

/* Call first: checks what any program needs, and quiets libbpf. */
int attach_prepare(struct reason *why);
int attach_load(struct bpf_object_skeleton *skeleton, struct reason *why);

/* For a program whose section names its tracepoint. */
int attach_typed(struct attachments *links, const struct bpf_program *program);

/*
 * Both or neither, the end first so that no start is left open. -ENOENT: the
 * kernel lacks one of the tracepoints.
 */
int attach_pair(struct attachments *links, const struct bpf_program *start,
		const char *start_name, const struct bpf_program *end,
		const char *end_name);

/* Device interrupts; and on x86 those that bypass their tracepoints. */
int attach_hardirqs(struct attachments *links, const struct bpf_program *device,
		    const struct bpf_program *vector,
		    const struct bpf_program *end);

/* The name of an x86 system vector, or NULL. */
const char *attach_vector_name(uint64_t vector);

/* Runs that the kernel skipped because the program was already on that CPU. */
uint64_t attach_missed_runs(const struct bpf_object_skeleton *skeleton);

void attach_close(struct attachments *links);

#endif
