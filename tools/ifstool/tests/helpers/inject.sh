# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Known interference in the guest, for a monitor to find. Source lib.sh first.

INJECT=/sys/kernel/debug/ifs_inject/run

inject_load() {
	[ -n "$IFS_MODULE" ] || skip_all "needs the guest of scripts/vm"
	insmod "$IFS_MODULE" || exit
	[ -e $INJECT ] || mount -t debugfs none /sys/kernel/debug || exit
}

# inject CGROUP_DIR CONTEXT: burns 3 ms ten times on top of a task in that
# cgroup, and prints the ns that the module measured.
inject() (
	echo $BASHPID >"$1/cgroup.procs"
	echo "$2 us=3000 count=10 gap_us=1000" >$INJECT
	sed -n '1s/^count=10 ns=\([0-9]*\) .*/\1/p' $INJECT
)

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

# finds CAPTURE CATEGORY NS: the first cgroup lost what inject printed. The
# tight bounds hold under --icount, where the host's load cannot stretch events.
finds() {
	local total_ns events late

	read -r total_ns events < <("$IFSTOOL" summary --json "$1" |
		jq -r ".cgroups[0].categories.$2 | [.total_ns,
		(.buckets[] | select(.high_ns == \"3145728\").count)] | @tsv")
	between "$2: the injected time" "$total_ns" $((${3:-0} * 95 / 100)) $((${3:-0} * 105 / 100))
	# Counted time also passes while another CPU runs. The module's own sum shows
	# how many events can have overrun the 146 us that are left in the bucket.
	late=$((${3:-0} > 30000000 ? ($3 - 30000000) / 145728 : 0))
	between "$2: the injected events, in their bucket" "$events" $((10 - late)) 10
}
