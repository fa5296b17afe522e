#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# vm: --cpus 2
# The probes against interrupts of known length. Emulation is enough for that:
# the module and the probes read the same clock.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter_guest.sh
. "$TESTS_DIR/helpers/jitter_guest.sh"

explained kernel

launch irq "$IFSTOOL" irqjitter -c 0 --target-cpus 1 -n 600 --json
inject irq us=3000 cpu=1 count=10 gap_us=1000
line_ns=$burned_ns
inject softirq us=20000 cpu=1 nest_us=10000 count=5 gap_us=1000
halt TERM
read -r taken refused line work tasklet gaps < <(ask irq '[
	total("irq_handler_ns"; ""; .count) - total("irq_handler_ns"; "^[a-z_]+$"; .count),
	total("irq_unhandled_ns"; "^sharer$"; .count),
	total("irq_handler_ns"; "^an \\[odd"; .sum),
	total("irq_handler_ns"; "^(irq_work|local_timer|call_function.*)$"; .sum),
	total("softirq_handler_ns"; "TASKLET"; .sum),
	($last.coverage | [to_entries[] | select(.key | test("exit")).value | tonumber] | add)
	] | join(" ")')
is "a shared line counts once, for the handler that took it" "$taken $refused" "10 10"
close_to "irqjitter times the handler" "$line" "$line_ns"
close_to "and the softirq, less the interrupt within it" "$tasklet" "$burned_ns"
between "which is a vector's time" "$work" "$nested_ns" 1e12
is "every entry met its exit" "$gaps" 0
finish
