# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Readies a guest of two CPUs for the probes. Source jitter.sh first.

INJECT=/sys/kernel/debug/ifs_inject
mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
insmod "$IFS_MODULE" 'irq_name="an [odd] name"' sharer_name=sharer
taskset -pc 0 $$ >/dev/null

# inject COMMAND...: leaves the module's own $burned_ns and $nested_ns.
inject() {
	echo "$@" >$INJECT/run
	read -r _ burned_ns nested_ns _ <$INJECT/run
	burned_ns=${burned_ns#*=} nested_ns=${nested_ns#*=}
}

# close_to NAME NS TRUE_NS: a stall of the emulator can only add time.
close_to() {
	between "$1: $2 ns of $3" "$2" $(($3 * 95 / 100)) $(($3 * 3 / 2))
}

# explained SOURCE: ten hardirqs of 20 ms on top of cpujitter.
explained() {
	local max gaps hardirq softirq named

	launch why "$IFSTOOL" cpujitter -c 1 -n 600 --json --explain --source "$1" \
		--allow-unstable-counter
	sleep 0.1
	inject hardirq us=20000 cpu=1 count=10 gap_us=2000
	halt TERM
	read -r max gaps hardirq softirq named < <(ask why '$last |
		[.totals[0].stats.max, (.explain | .gap_ns, .parts_ns.hardirq,
		 .parts_ns.softirq, .culprits[0].part)] | join(" ")')
	between "$1: cpujitter sees a hardirq of 20 ms" "$max" 19e6 1e12
	between "$1: the gaps, $gaps ns, hold the $burned_ns injected" \
		"$gaps" $((burned_ns * 8 / 10)) 1e12
	close_to "$1: --explain puts them under hardirq" "$hardirq" "$burned_ns"
	between "$1: and not under softirq" "$softirq" 0 $((burned_ns / 4))
	is "$1: the first culprit is an interrupt" "$named" hardirq
}
