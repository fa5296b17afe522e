#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# vm: --cpus 2 --urgent
# The probes against interrupts of known length. Emulation is enough for that:
# the module and the probes read the same clock.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter_guest.sh
. "$TESTS_DIR/helpers/jitter_guest.sh"

handlers() {
	local taken refused line median softirqs work gaps

	launch irq "$IFSTOOL" irqjitter -c 0 --target-cpus 1 -n 600 --json
	inject irq us=3000 cpu=1 count=10 gap_us=1000
	inject softirq us=2000 cpu=1 nest_us=1000 count=20 gap_us=1000
	halt TERM
	read -r taken refused line median softirqs work gaps < <(ask irq '[
		total("irq_handler_ns"; "^an \\[odd] name$|^sharer$"; .count),
		total("irq_unhandled_ns"; "^sharer$"; .count),
		total("irq_handler_ns"; "odd"; .min),
		total("softirq_handler_ns"; "TASKLET"; .p50),
		total("softirq_handler_ns"; "TASKLET"; .sum),
		total("irq_handler_ns"; "^irq_work$"; .sum),
		($last.coverage | [to_entries[] | select(.key | test("exit")).value | tonumber] | add)
		] | join(" ")')
	is "a shared line counts once, for the handler that took it" "$taken $refused" "10 10"
	lasts "irqjitter times a handler of 3 ms" "$line" 3000000 3300000 10
	lasts "and a softirq of 2 ms" "$median" 1900000 2800000 10
	lasts "less the 1 ms within each" "$softirqs" $((burned_ns / 2)) $((burned_ns + 10000000))
	lasts "which is a vector's time" "$work" "$nested_ns" $((nested_ns + 10000000))
	between "entries meet their exits, but for one under way at the start" "$gaps" 0 1
}

explained kernel
retrying handlers
finish
