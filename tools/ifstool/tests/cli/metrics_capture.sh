#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Known metrics and interrupt counts, from monitor to every command that shows them.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/metrics.sh
. "$TESTS_DIR/helpers/metrics.sh"
# shellcheck source=tools/ifstool/tests/sysroot.sh
. "$TESTS_DIR/sysroot.sh"

new_host
put /sys/fs/cgroup/cgroup.controllers cpu
put /proc/10/schedstat "1 1 1"
put /sys/devices/system/cpu/online 0-1
put /proc/net/dev "eth0: 1 0 0 0 0 0 0 0 1 0"
put /proc/softirqs $'CPU0 CPU1\nNET_RX: 1 1'
# The host's occupancy, which the root cgroup shows, needs no group to be made.
put /sys/fs/cgroup/cgroup.threads 10
put /sys/fs/cgroup/cpu.stat "usage_usec 5"
put /sys/fs/resctrl/info/L3_MON/mon_features llc_occupancy

# nic_interrupts COUNT
nic_interrupts() {
	put /proc/next $'CPU0 CPU1\n'" 24: 7 $1 PCI-MSI 1-edge <b>nic"
	mv "$ROOT/proc/next" "$ROOT/proc/interrupts"
}

OPTIONS=(--source procfs -G / --llc-size-bytes 1000)

# capture NAME OCCUPANCY [OPTION]...: 5,000 interrupts come, across a wrap.
capture() {
	put /sys/fs/resctrl/mon_data/mon_L3_00/llc_occupancy "$2"
	nic_interrupts 4294967000
	spawn "$IFSTOOL" --sysroot "$ROOT" monitor -q "${OPTIONS[@]}" -i 50ms -o "$TMP/$1.csv" \
		"${@:3}" 2>"$TMP/log"
	wait_for 30 test -s "$TMP/$1.csv" || diag "$(<"$TMP/log")"
	nic_interrupts 4704
	wait_for 30 has_lines "$TMP/$1.csv" $(($(wc -l <"$TMP/$1.csv") + 60))
	reap "$spawned"
}

# last NAME CATEGORY ROW
last() {
	grep -F ",$2,$3," "$TMP/$1.csv" | tail -n 1 | sed 's/.*,//'
}

capture base 200
capture curr 500
is "monitor records a metric" "$(last base intp gauge_llcocc.percent)" 20
is "and the interrupts of a CPU" "$(last base interrupts counter_cpu1)" 5000
is "an unknown metric has no row" "$(grep -c ',intp,gauge_mbw' "$TMP/base.csv")" 0
check "but a reason" grep -q 'intp.mbw=resctrl' "$TMP/base.csv"
check "also for a link of unknown speed" grep -q 'intp.netp=the link speed' "$TMP/base.csv"
capture chosen 200 --metrics interrupts
is "--metrics chooses" "$(last chosen interrupts counter_total) $(grep -c ',intp,' "$TMP/chosen.csv")" "5000 0"
refuses "and refuses a wrong name" "llcocc, cpu" rooted monitor -G / --metrics cpus

run "$IFSTOOL" explain -v "$TMP/base.csv"
like "explain shows the metric" "$out" "llcocc +20.0% +200 B +host"
like "and the busiest interrupt" "$out" "24 <b>nic"
run "$IFSTOOL" diff -b "$TMP/base.csv" -c "$TMP/curr.csv" --json
near "diff compares it" "$(field '.metrics[] | select(.name == "intp.llcocc").ratio')" 2.5 0.001
run "$IFSTOOL" report -b "$TMP/base.csv" -c "$TMP/curr.csv" -o "$TMP/report.html"
check "report charts it" grep -q 'intp\.llcocc' "$TMP/report.html"
check "and the interrupts" grep -q 'interrupts\.24 ' "$TMP/report.html"
is "whose names stay text" "$(grep -c '<b>nic' "$TMP/report.html")" 0
run rooted export "${OPTIONS[@]}" -i 50ms -d 0.15 --textfile "$TMP/ifs.prom"
like "export serves it" "$(grep '^ifs_intp_ratio.*llcocc' "$TMP/ifs.prom")" 'scope="host".* 0\.2$'

finish
