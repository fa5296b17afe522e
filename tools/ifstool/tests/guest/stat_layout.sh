#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# vm: --icount --cgroup v1 --cpus 2 --threads 2
# On cgroup v1, our interference.stat is where and what openEuler's tool expects,
# and tells the same as interference.raw.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/inject.sh
. "$TESTS_DIR/helpers/inject.sh"

DIR=/sys/fs/cgroup/cpu/a/b
RULES=(awk -f "$TESTS_DIR/helpers/stat_rules.awk")

inject_load
cd "$TMP" || exit
mkdir -p $DIR
check "the file is under the cpu mount" cp $DIR/interference.stat 0.stat
inject $DIR softirq >/dev/null
monitor_start v1.csv -G /a/b --source kernel
cp $DIR/interference.stat 1.stat
hardirq_ns=$(inject $DIR hardirq)
cp $DIR/interference.stat 2.stat
monitor_stop
finds v1.csv hardirq "$hardirq_ns"
cp $DIR/interference.stat 3.stat

check "layout, names, order, and counters that never fall" "${RULES[@]}" [0-3].stat
check "the root's too" "${RULES[@]}" /sys/fs/cgroup/cpu/interference.stat
is "the first nine rows are openEuler's" "$(awk 'NR > 1 && NR < 11 { printf "%s ", $1 }' 3.stat)" \
	"spinlock mutex smt rundelay wakelat throttle softirq hardirq sleep "
for damage in '2s/$/ 7/' '2s/spinlock /spin_lock/' 's/: [0-9]*$/: x/' '2s/ / &/'; do
	sed "$damage" 3.stat >damaged
	run "${RULES[@]}" damaged
	is "the check notices $damage" $status 1
done
run "${RULES[@]}" 3.stat 1.stat
is "the check notices a falling counter" $status 1

# folded FILE: the emptied cgroup's counters, read from FILE alone, by doubling.
folded() {
	mkdir -p "$1/sys/fs/cgroup/b"
	cp "$DIR/$1" "$1/sys/fs/cgroup/b"
	"$IFSTOOL" --sysroot "$1" monitor -q -G b -d 1ms -o - | awk -F '[][," ]+' '
		$4 == "monotonic_ns" { exit }
		$4 == "total_time_ns" { print $3, $5 }
		$4 == "bucket_" {
			for (low = 64; low * 2 <= $5; low *= 2) ;
			events[$3 " " low] += $NF
		}
		END { for (key in events) print key, events[key] }' | sort
}
raw=$(folded interference.raw)
like "both files give the same totals and counts" "$raw" "hardirq 2097152 10"
is "bucket by bucket" "$(folded interference.stat)" "$raw"

finish
