#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The worked example of guides/prove-a-patch.rst: moving an interrupt off the
# workload's CPU is proved with run, diff and report.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

[ -n "$IFS_MODULE" ] || skip_all "runs only under scripts/vm"
INJECT=/sys/kernel/debug/ifs_inject
[ -d /sys/module/ifs_inject ] || insmod "$IFS_MODULE"
mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
cd "$TMP" || exit 2

# A busy device: 500 us of handler and 500 us of softirq, every 4 ms.
echo storm us=500 nest_us=500 period_us=4000 cpu=1 >"$INJECT/run"
at_exit "echo calm >$INJECT/run"
IRQ=$(<"$INJECT/storm_irq")

cat >trial <<END
#!/bin/sh
echo \$1 >/proc/irq/$IRQ/smp_affinity_list
exec taskset -c 1 dd if=/dev/zero of=/dev/null count=${BLOCKS:-50000} status=none
END
chmod +x trial

run taskset -c 0 "$IFSTOOL" run --runs "${RUNS:-6}" --warmup 1 -o ab -- ./trial 1 --versus ./trial 0
is "both commands are recorded in turn" "$status" 0

run "$IFSTOOL" diff ab --only '*irq.time' --only '*irq.p99' --only stolen.time --only run.wall \
	--fail-if 'softirq.time>-50%'
diag "$out"
is "the gate proves that softirq time fell by half or more" "$status" 0
like "the verdict says so" "$out" '^Stolen time fell by'

run "$IFSTOOL" diff ab --json
is "hardirq time fell too, beyond the noise" \
	"$(jq '.metrics[] | select(.name == "hardirq.time") | .interval[1] < 1' <<<"$out")" true
is "the interrupt is named, and takes nothing once moved" \
	"$(jq -c ".culprits[] | select(.name == \"IRQ $IRQ ifs_storm\") | [.base > 5e7, .curr < .base / 20]" <<<"$out")" \
	"[true,true]"

run "$IFSTOOL" diff -b ab/curr -c ab/base --fail-if 'softirq.time>+10%'
is "moving it back is a regression" "$status" 1

mkdir odd even
cp ab/base/run-*[13579].csv odd
cp ab/base/run-*[02468].csv even
run "$IFSTOOL" diff odd even --fail-if 'softirq.time>+50%'
like "the control, base against base, does not fail" "$status" '^[03]$'

run "$IFSTOOL" report ab -o ab.html
check "the report opens with the same verdict" grep -q '<h1 class="better">Stolen time fell by' ab.html
[ -z "$KEEP" ] || cp -r ab "$KEEP"
finish
