#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# vm: --cpus 2
# Look-up of a live runc container, and a recording that outlasts it.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/demo.d/container.sh
. "$TOP/scripts/demo.d/container.sh"

# finds NAME OPTION...
finds() {
	run "$IFSTOOL" doctor --source kernel "${@:2}"
	like "$1" "$status $out$err" "^0 .*Cgroup +docker/$CONTAINER"$'\n'
}

check "runc starts a container" container_start 'exec busybox sleep 600'
finds "by its path" -G "docker/$CONTAINER"
finds "by a prefix" -G "docker/${CONTAINER:0:12}"
finds "by its process" -p "$CONTAINER_PID"

"$IFSTOOL" monitor --metrics none -G "$CONTAINER" -d 300 -i 0.1 -o "$TMP/c.csv" \
	>/dev/null 2>&1 &
check "monitor records it, by its id" \
	wait_for 60 grep -qs ",docker/$CONTAINER,meta,monotonic_ns," "$TMP/c.csv"
container_stop
wait $!
is "and ends with it, as partial" $? 3
refuses "once stopped, it is a miss" "no such cgroup" \
	"$IFSTOOL" doctor -G "$CONTAINER"
finish
