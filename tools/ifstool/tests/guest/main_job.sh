#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# vm: --icount --cpus 2
# The main job: record a real container quiet and loaded, and report on both.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/inject.sh
. "$TESTS_DIR/helpers/inject.sh"
# shellcheck source=scripts/demo.d/container.sh
. "$TOP/scripts/demo.d/container.sh"

inject_load
cd "$TMP" || exit
container_start 'exec /bin/busybox sleep 1000' || exit
at_exit container_stop
GROUP=docker/$CONTAINER
CULPRITS=/sys/fs/cgroup/$GROUP/interference.culprits

run "$IFSTOOL" monitor -G "$GROUP" -d 0.5 -i 0.1 -o quiet.csv
like "monitor picks the kernel's files" "$status $err" "^0 .*source: kernel"

monitor_start loaded.csv -G "${CONTAINER:0:12}" -i 0.1
check "blame is armed meanwhile" grep -qx "armed 1" "$CULPRITS"
irq_ns=$(inject "/sys/fs/cgroup/$GROUP" irq)
echo 0 >"/sys/fs/cgroup/$GROUP/interference.stat"
softirq_ns=$(inject "/sys/fs/cgroup/$GROUP" softirq)
check "monitor ends cleanly" monitor_stop
check "and disarms blame" grep -qx "armed 0" "$CULPRITS"

finds loaded.csv hardirq "$irq_ns"
finds loaded.csv softirq "$softirq_ns"
between "the interrupt is named, with its time" \
	"$(awk -F, '/,culprit_ns kind=irq .*name=ifs_inject/ { ns = $5 } END { print ns }' loaded.csv)" \
	$((irq_ns * 95 / 100)) $((irq_ns * 105 / 100))
is "the cgroup is named, and a reset of interference.stat is not felt" \
	"$("$IFSTOOL" summary --json loaded.csv | jq -r '.cgroups[] | "\(.cgroup) \(.resets)"')" \
	"$GROUP 0"
between "the quiet capture has little of it" \
	"$("$IFSTOOL" summary --json quiet.csv | jq -r .cgroups[0].categories.softirq.total_ns)" \
	0 $((softirq_ns / 20))

check "report compares the two" "$IFSTOOL" report -b quiet.csv -c loaded.csv
check "and names the container" grep -q "$CONTAINER" report.html
check "and the culprit" grep -q ifs_inject report.html

finish
