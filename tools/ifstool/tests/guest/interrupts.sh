#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ifstool interrupts against injected interrupts, and across CPU hotplug.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/metrics.sh
. "$TESTS_DIR/helpers/metrics.sh"

[ -n "$IFS_MODULE" ] || skip_all "runs only under scripts/vm"
INJECT=/sys/kernel/debug/ifs_inject
ONLINE=/sys/devices/system/cpu/cpu1/online
[ -d /sys/module/ifs_inject ] || insmod "$IFS_MODULE"
mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug

two_more_rows() {
	wait_for 60 has_lines "$TMP/rows" $(($(wc -l <"$TMP/rows") + 2))
}

spawn "$IFSTOOL" interrupts -i 0.2 --json --top 100 >"$TMP/rows"
wait_for 60 has_lines "$TMP/rows" 1
echo irq us=1 cpu=1 count=500 >"$INJECT/run"
two_more_rows
if [ -w $ONLINE ]; then
	echo 0 >$ONLINE
	two_more_rows
	echo 1 >$ONLINE
	two_more_rows
fi
reap "$spawned"

is "500 injected interrupts are counted, all on their CPU" \
	"$(jq -rs --arg irq "$(<"$INJECT/irq")" '[.[].sources[] | select(.label == $irq)] |
		"\(map(.total | tonumber) | add) \(map(.top_cpu) | unique) \(map(.active_cpus) | max)"' \
		"$TMP/rows")" "500 [1] 1"
if [ -w $ONLINE ]; then
	like "a CPU that returns has no value until it has a baseline" \
		"$(jq -r '.cpus | if length == 1 then "off" elif .[1].total then "on" else "null" end' \
			"$TMP/rows" | uniq | paste -sd' ')" "^on off null on$"
else
	skip "CPU hotplug" "the kernel has none"
fi

finish
