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
inject softirq us=2000 cpu=1 nest_us=1000 count=20 gap_us=1000
halt TERM
# A stall of the emulator lengthens an event, so the shortest is the measure.
# Ticks within the softirq shorten it, so its floor applies to the median.
read -r taken refused line median shortest work gaps < <(ask irq '[
	total("irq_handler_ns"; "^an \\[odd] name$|^sharer$"; .count),
	total("irq_unhandled_ns"; "^sharer$"; .count),
	total("irq_handler_ns"; "odd"; .min),
	total("softirq_handler_ns"; "TASKLET"; .p50),
	total("softirq_handler_ns"; "TASKLET"; .min),
	total("irq_handler_ns"; "^irq_work$"; .sum),
	($last.coverage | [to_entries[] | select(.key | test("exit")).value | tonumber] | add)
	] | join(" ")')
is "a shared line counts once, for the handler that took it" "$taken $refused" "10 10"
between "irqjitter times a handler of 3 ms: $line ns" "$line" 3e6 3.3e6
between "and a softirq of 2 ms: $median ns" "$median" 1.9e6 1e12
between "less the 1 ms within it: $shortest ns" "$shortest" 1e6 2.8e6
between "which is a vector's time" "$work" "$nested_ns" 1e12
between "entries meet their exits, but for one under way at the start" "$gaps" 0 1
finish
