#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The worked example of guides/prove-a-patch.rst: moving an interrupt off the
# workload's CPU is proved with run, diff and report. With $KEEP set to a
# folder, the runs are left there.
# vm: --urgent

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/retry.sh
. "$TESTS_DIR/helpers/retry.sh"

[ -n "$IFS_MODULE" ] || skip_all "runs only under scripts/vm"
INJECT=/sys/kernel/debug/ifs_inject
[ -d /sys/module/ifs_inject ] || insmod "$IFS_MODULE"
mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
cd "$TMP" || exit 2

# A busy device: 1 ms of handler and 1 ms of softirq, every 5 ms.
echo storm us=1000 nest_us=1000 period_us=5000 cpu=1 >"$INJECT/run"
at_exit "echo calm >$INJECT/run"
IRQ=$(<"$INJECT/storm_irq")
LOAD=(awk 'BEGIN { while (i < 300000) i++ }')

# record FOLDER IRQ_CPU
record() {
	echo "$2" >"/proc/irq/$IRQ/smp_affinity_list" &&
		taskset -c 1 "$IFSTOOL" run --runs 3 --warmup 1 --append -o "$1" -- \
			"${LOAD[@]}" 2>>log
}

record before 1 && record after 0 && record after 0 && record before 1
is "six runs a side are recorded" "$(printf '%s\n' {before,after}/*.csv | wc -l)" 12

run "$IFSTOOL" diff before after --only '*irq.time' --only hardirq.p99 --only stolen.time \
	--only run.wall --fail-if 'hardirq.time>-50%'
diag "$out"
is "the gate proves that hardirq time fell by half or more" "$status" 0

run "$IFSTOOL" diff before after --json
is "softirq time fell too, beyond the noise" \
	"$(jq '.metrics[] | select(.name == "softirq.time") | .interval[1] | . and . < 1' <<<"$out")" true
is "the interrupt is named, and takes nothing once moved" \
	"$(jq -c ".culprits[] | select(.name == \"IRQ $IRQ ifs_storm\" and .category == \"hardirq\") |
		[.base > 5e7, .curr]" <<<"$out")" \
	"[true,0]"

run "$IFSTOOL" diff after before --fail-if 'hardirq.time>+10%'
is "moving it back is a regression" "$status" 1

# Before against before. The host can make that inconclusive, with a stall of some
# 40% of one run's hardirq time, but never a regression.
control() {
	rm -rf same
	stalls_from_here
	taskset -c 1 "$IFSTOOL" run --runs 6 -o same -- "${LOAD[@]}" --versus "${LOAD[@]}" 2>>log
	stalls_until_here
	run "$IFSTOOL" diff same/base same/curr --fail-if 'hardirq.time>+25%'
	diag "${out##*Gate: }"
	unlike "the control is no regression" "$status" '^[12]$'
	unless_stalled 25000000 is "and passes the gate" "$status" 0
}

retrying control

run "$IFSTOOL" report before after --fail-if 'hardirq.time>-50%' -o change.html
check "the report opens with the same verdict" grep -q 'Gate: pass' change.html
[ -z "$KEEP" ] || cp -r before after "$KEEP"
finish
