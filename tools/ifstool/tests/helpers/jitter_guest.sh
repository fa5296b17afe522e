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

# inject_on PID COMMAND...: as inject, but $burned_ns is what landed on that task,
# out of $injected_ns. A kworker has the CPU now and then, and takes a shot.
inject_on() {
	inject "${@:2}"
	injected_ns=$burned_ns
	burned_ns=$(awk -v pid="pid=$1" '$2 == pid { ns += substr($6, 4) }
		END { printf "%.0f", ns }' $INJECT/run)
	between "most of the $2 time lands on the probe: $burned_ns ns" \
		"$burned_ns" $((injected_ns / 2)) "$injected_ns"
}

# covered NAME SHOT_NS: the probe's gaps. A shot that lands between two batches is
# in none, so where a pause was that long, the unobserved time is added.
covered() {
	ask "$1" '$last | (.coverage | map_values(tonumber)) as $c |
		(.explain.gap_ns | tonumber) + if $c.max_unobserved_ns < '"$2"' then 0
		else (.duration_ns | tonumber) - $c.active_ns end'
}

# holds NAME NS GAP_NS: at least 95% of what was injected. Every stall of the
# emulator inside a tick is interrupt time too, so only the gaps bound it above.
holds() {
	between "$1: $2 ns of $burned_ns, in $3 of gaps" "$2" \
		$((burned_ns * 95 / 100)) $(($3 * 11 / 10))
}

# Ten hardirqs of 20 ms on top of cpujitter, too far apart for a slight stall to
# make one gap of two.
play_hardirqs() {
	local max hardirq named waited

	launch why "$IFSTOOL" cpujitter -c 1 -n 600 --json --explain --source "$1" \
		--allow-unstable-counter
	if [ ! -s "$TMP/why" ]; then
		fail "$1: --explain starts" "$(<"$TMP/why.err")"
		return
	fi
	# An emulator takes milliseconds over code that runs for the first time.
	inject hardirq us=0 cpu=1
	waited=$(waited_ns "$pid")
	sleep 0.1
	inject_on "$pid" hardirq us=20000 cpu=1 count=10 gap_us=20000
	waited=$(($(waited_ns "$pid") - waited))
	halt TERM
	read -r max hardirq named < <(ask why '$last |
		[.totals[0].stats.max, (.explain | .parts_ns.hardirq,
		 (.culprits[] | select(.name == "irq_work").ns))] | join(" ")')
	# Nine of them took 20 ms at least, and another task may run next to one.
	lasts "$1: cpujitter sees a hardirq of 20 ms" "$max" 19000000 \
		$(((injected_ns - 9 * 20000000) * 11 / 10 + waited))
	holds "$1: --explain puts them under hardirq" "$hardirq" "$(covered why 20000000)"
	holds "$1: and names their vector" "$named" "$hardirq"
}

# explained SOURCE
explained() {
	retrying play_hardirqs "$1"
}
