#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The procfs source against a known quota, and run, on any cgroup layout.
# For a guest with two CPUs: see slow/cgroup-layouts.sh.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

TOP_DIR=$(findmnt -fno TARGET -t cgroup -O cpu || echo /sys/fs/cgroup)

# spin CGROUP CPU
spin() {
	mkdir "$TOP_DIR/$1"
	taskset -c "$2" sh -c 'while :; do :; done' &
	at_exit "kill -KILL $!; wait $! 2>/dev/null"
	echo $! >"$TOP_DIR/$1/cgroup.procs"
}

# share CGROUP CATEGORY: of each second.
share() {
	jq ".cgroups[] | select(.cgroup == \"$1\") | .categories.$2.ns_per_s / 1e9" <<<"$out"
}

cd "$TMP" || exit 2
run "$IFSTOOL" run -n 1 -o runs -- sh -c 'sleep 300 & exit 0'
is "run works on this layout" "$status" 0
check "with the CPU time" grep -qE ',meta,cpu_ns[=,][1-9]' runs/run-001.csv
is "and leaves no cgroup" "$(find /sys/fs/cgroup -name 'ifstool-run*')" ""

[ ! -e "$TOP_DIR/cgroup.subtree_control" ] ||
	echo +cpu >"$TOP_DIR/cgroup.subtree_control"
spin free 0
spin capped 1
if [ -e "$TOP_DIR/capped/cpu.max" ]; then
	echo 25000 100000 >"$TOP_DIR/capped/cpu.max"
else
	echo 25000 >"$TOP_DIR/capped/cpu.cfs_quota_us"
fi
check "monitor reads both" taskset -c 0 \
	"$IFSTOOL" monitor --source procfs -G capped -G free -d 2 -o c.csv
run "$IFSTOOL" summary --json c.csv
between "a quota of a quarter throttles for the rest" "$(share capped throttle)" 0.5 0.85
between "which is not rundelay as well" "$(share capped rundelay)" 0 0.2
is "the cgroup with no quota is not throttled" "$(share free throttle)" 0
finish
