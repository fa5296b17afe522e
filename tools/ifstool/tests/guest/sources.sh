#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The kernel and BPF sources side by side, on the same planted causes.
# vm: --cpus 2

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/scenes.sh
. "$TESTS_DIR/helpers/scenes.sh"

SOURCES=(kernel bpf)
stage_open
perform neighbour interrupts locks mixed

name="with test-and-set spinlocks, bpf's spinlock is absent and the kernel's is not"
if dmesg | grep -q "PV spinlocks enabled"; then
	skip "$name" "this guest has paravirtual spinlocks"
else
	like "$name" "${result[bpf crowded spinlock total_ns]-absent} ${result[kernel crowded spinlock total_ns]}" \
		"^absent [0-9]+$"
fi
finish
