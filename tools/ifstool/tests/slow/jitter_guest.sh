#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The probes in the guest: an unsuitable counter, missing memory features, the
# BPF source, the kernel's own counts, NAPI and hotplug.
# shellcheck disable=SC2016 # jq's variables
[ "$1" = inside ] ||
	exec "$(dirname "$0")/../../../../scripts/vm" --cpus 2 --urgent -- "$(realpath "$0")" inside
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter_guest.sh
. "$TESTS_DIR/helpers/jitter_guest.sh"

if grep -qw nonstop_tsc /proc/cpuinfo; then
	skip "an unsuitable counter" "this guest's is invariant"
else
	for tool in cpujitter memjitter; do
		refuses "$tool refuses an emulated counter" \
			"not declared invariant; --allow-unstable-counter" \
			"$IFSTOOL" $tool --samples 1
		probe anyway $tool --samples 9 --allow-unstable-counter
		answers "or runs unqualified" anyway \
			"[$status, \$last.quality.reasons[0]]" '[3,"unstable_counter"]'
	done
fi
mem=("$IFSTOOL" memjitter --samples 1 --allow-unstable-counter)
refuses "no second node" "Mems_allowed_list" "${mem[@]}" --numa-node 1
refuses "no THP" "CONFIG_TRANSPARENT_HUGEPAGE" "${mem[@]}" --thp prefer
refuses "no HugeTLB" "HugeTLB" "${mem[@]}" --hugetlb-bytes 2M

explained bpf

launch soft "$IFSTOOL" cpujitter -c 1 -n 600 --json --explain --allow-unstable-counter
sleep 0.1
inject_on "$pid" softirq us=40000 cpu=1 count=5 gap_us=2000
stop_us=${EPOCHREALTIME/./}
kill -STOP "$pid"
sleep 0.3
kill -CONT "$pid"
stop_us=$((${EPOCHREALTIME/./} - stop_us))
sleep 0.1
halt TERM
read -r source gaps softirq stopped work < <(ask soft '[$meta.settings.explain_source,
	($last.explain | .gap_ns, .parts_ns.softirq, .parts_ns.stopped,
	 ([.culprits[] | select(.name == "irq_work").ns][0] // 0))] | join(" ")')
is "the kernel source comes first" "$source" kernel
holds "a softirq goes under softirq" "$softirq" "$gaps"
between "and not under the hardirq that raised it" "$work" 0 $((burned_ns / 2))
between "a stop of $stop_us us is not blamed on the hypervisor: $stopped ns" "$stopped" \
	$((stop_us * 900)) $((stop_us * 1100))

# The count of the storm's line on CPU 1, then that of tasklets.
kernel_counts() {
	awk '/ifs_storm|TASKLET:/ { print $3 }' /proc/interrupts /proc/softirqs | xargs
}

launch storm "$IFSTOOL" irqjitter -c 0 -n 0.25 --napi --json
read -r lines tasklets < <(kernel_counts)
inject storm us=20 period_us=1000 nest_us=20 cpu=1
sleep 1
inject calm
ip link set lo up
for _ in {1..50}; do echo >/dev/udp/127.0.0.1/9; done
read -r lines_now tasklets_now < <(kernel_counts)
halt TERM
between "the storm raged" $((lines_now - ${lines:-0})) 100 1e9
answers "counts equal /proc/interrupts and /proc/softirqs" storm \
	'[total("irq_handler_ns"; "ifs_storm"; .count), total("softirq_handler_ns"; "TASKLET"; .count)]' \
	"[$((lines_now - lines)),$((tasklets_now - tasklets))]"
answers "NAPI work is counted in packets, against its budget" storm \
	'$last.totals[] | select(.metric == "napi_poll_work").stats |
	[(.sum | tonumber >= 50), .budget_max, .over_budget]' '[true,"64","0"]'

# hotplugs COUNT: the output has that many hotplug records.
hotplugs() {
	[ "$(grep -c '"hotplug"' "$TMP/plug")" = "$1" ]
}

online=/sys/devices/system/cpu/cpu1/online
echo 0 >$online
refuses "an offline target" "CPU 1 is not online" "$IFSTOOL" irqjitter --target-cpus 1
launch plug "$IFSTOOL" irqjitter -c 0 --json
echo 1 >$online
wait_for 60 hotplugs 1
inject irq us=100 cpu=1 count=7 gap_us=1000
echo 0 >$online
wait_for 60 hotplugs 2
halt TERM
answers "hotplug is reported, and makes the run partial" plug \
	"[$status, map(select(.type == \"hotplug\") | [.cpu, .online])]" '[3,[[1,true],[1,false]]]'
answers "a CPU that comes online is observed" plug 'total("irq_handler_ns"; "odd"; .count)' 7
is "no instance is left" "$(ls /sys/kernel/tracing/instances)" ""
finish
