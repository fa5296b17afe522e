# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Known interference in the guest, for a monitor to find. Source lib.sh first.

INJECT=/sys/kernel/debug/ifs_inject/run

inject_load() {
	[ -n "$IFS_MODULE" ] || skip_all "needs the guest of scripts/vm"
	insmod "$IFS_MODULE" || exit
	[ -e $INJECT ] || mount -t debugfs none /sys/kernel/debug || exit
}

# inject PID COMMAND...: leaves what was burned on top of PID in $burned_ns and
# $burned_count.
inject() {
	echo "${*:2}" >$INJECT
	# shellcheck disable=SC2034 # read by the tests
	read -r burned_count burned_ns < <(
		sed -n "s/^victim pid=$1 .* count=\([0-9]*\) ns=\([0-9]*\) .*/\1 \2/p" $INJECT)
}

# spin_in CGROUP_DIR: starts a busy loop there, on CPU 1, as $spinner.
spin_in() {
	mkdir -p "$1"
	taskset 2 sh -c 'while :; do :; done' &
	spinner=$!
	echo $spinner >"$1/cgroup.procs"
}

# monitor_start CAPTURE OPTION...: returns after the first sample.
monitor_start() {
	"$IFSTOOL" monitor -d 10m -o "$@" 2>"$TMP/monitor.log" &
	monitor=$!
	wait_for 60 test -s "$1"
}

monitor_stop() {
	kill "$monitor"
	wait "$monitor"
}

# finds NAME CAPTURE CATEGORY: the first cgroup's events of 2.6 ms and more are
# the injected ones. A busy host can stretch an ordinary interrupt as much, so
# only the lower bounds are tight.
finds() {
	local total_ns long

	read -r total_ns long < <("$IFSTOOL" summary --json "$2" | jq -r ".cgroups[0].categories.$3 |
		[.total_ns, ([.buckets[] | select(.low_ns | tonumber > 2.6e6).count | tonumber] | add)] | @tsv")
	between "$1: $3 time" "$total_ns" $((${burned_ns:-1} * 95 / 100)) $((burned_ns * 3))
	between "$1: $3 events" "$long" "${burned_count:-1}" $((burned_count * 2))
}
