#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Prints "NAME INSTRUCTIONS" for a read by fio and for a page fault, in a guest of
# "scripts/vm --icount". Each read sleeps until an interrupt ends it.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../../../tools/ifstool/tests/lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/resources.sh
. "$TESTS_DIR/helpers/resources.sh"

READS=20000
# A start varies by millions of instructions, and a fault has few to spare.
FAULTS=500000
GROUP=$V2/kubepods/pod/app

busy_ns() {
	awk '/^now at/ { ns += $3 } /_sleeptime/ { ns -= $(NF - 1) } END { printf "%.0f", ns }' \
		/proc/timer_list
}

reads() {
	fio --thread --name=load --filename=/dev/ifs_data --rw=randread --bs=4k --direct=1 \
		--number_ios="$1" >/dev/null
}

faults() {
	"$WORKLOAD" faults "$1" >/dev/null
}

# each NAME LOAD COUNT: by a long run less a short one, which leaves out the start.
each() {
	local first second

	"$2" 1
	first=$(busy_ns)
	"$2" 1
	second=$(busy_ns)
	"$2" $(($3 + 1))
	echo "$1 $((($(busy_ns) - 2 * second + first) / $3))"
}

slow_disk ifs_data 50
mkdir -p "$GROUP"
# As in a container; the root's pages are never charged.
for parent in "$V2" "$V2/kubepods" "$V2/kubepods/pod"; do
	echo +memory >"$parent/cgroup.subtree_control"
done
echo $$ >"$GROUP/cgroup.procs"
each read reads $READS
each fault faults $FAULTS
[ -e "$GROUP/interference.culprits" ] || exit 0
echo 1 >"$GROUP/interference.culprits"
each read_armed reads $READS
each fault_armed faults $FAULTS
