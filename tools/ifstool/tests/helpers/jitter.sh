# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# For tests of the jitter probes. Source lib.sh first.

# shellcheck source=tools/ifstool/tests/helpers/retry.sh
. "$TESTS_DIR/helpers/retry.sh"

WORKLOAD=${WORKLOAD:-$TOP/tools/ifstool/build/tests/workload}
# The probes measure on $CPU, the last that is allowed; $HOME_CPU is the first.
read -r HOME_CPU CPU < <(awk '/^Cpus_allowed_list/ {
	n = split($2, cpu, /[-,]/); print cpu[1], cpu[n] }' /proc/self/status)
export WORKLOAD HOME_CPU CPU

need_counter() {
	run "$IFSTOOL" cpujitter --samples 1
	[[ $err != *counter* ]] || skip_all "$err"
}

# Where the host has no tracefs, runs the test again with one that only it sees.
# Call it first.
own_tracefs() {
	TRACEFS=$(awk '$3 == "tracefs" { print $2; exit }' /proc/self/mounts)
	[ -z "$TRACEFS" ] && [ $EUID -eq 0 ] && [ -z "$IFS_OWN_MOUNTS" ] &&
		unshare -m true || return 0
	rm -rf "$TMP"
	# shellcheck disable=SC2016 # for the inner shell
	IFS_OWN_MOUNTS=1 exec unshare -m bash -c \
		'mount -t tracefs nodev /sys/kernel/tracing; exec bash "$0"' "$0"
}

need_tracefs() {
	own_tracefs
	[ -w "$TRACEFS/instances" ] || skip_all "needs root and tracefs"
}

# probe NAME COMMAND...: runs an ifstool command with --json into $TMP/NAME.
probe() {
	status=0
	"$IFSTOOL" "${@:2}" --json >"$TMP/$1" 2>"$TMP/$1.err" || status=$?
	echo $status >"$TMP/$1.status"
}

has_begun() {
	[ -s "$TMP/$1" ] || [ -s "$TMP/$1.err" ] || ! stalls_from_here
}

# launch NAME COMMAND...: starts COMMAND as $pid, and waits until it measures.
# The host's stalls count from then until halt.
launch() {
	rm -f "$TMP/$1" "$TMP/$1.err"
	stalls_from_here
	"${@:2}" >"$TMP/$1" 2>"$TMP/$1.err" &
	pid=$!
	wait_for 120 has_begun "$1"
}

# halt SIGNAL: stops what launch started, and leaves $status.
halt() {
	status=0
	kill -"$1" "$pid"
	wait "$pid" 2>/dev/null || status=$?
	stalls_until_here
}

# ask NAME FILTER: jq over all records. $meta, $windows and $last are at hand,
# and total(METRIC; NAME; FIELD) adds a statistic over one source's windows.
ask() {
	# shellcheck disable=SC2016 # jq's variables
	jq -rcs '.[0] as $meta | .[-1] as $last |
		map(select(.type == "window")) as $windows |
		def total($metric; $name; field): [$windows[] |
			select(.series.metric == $metric and
			       (.series.name // "" | test($name))) |
			.stats | field | tonumber] | add // 0;
		'"$2" "$TMP/$1"
}

# answers TITLE NAME FILTER EXPECTED
answers() {
	local actual

	actual=$(ask "$2" "$3" 2>&1)
	if [ "$actual" = "$4" ]; then
		pass "$1"
	else
		fail "$1" "expected: $4" "actual:   $actual" "$(cat "$TMP/$2.err")"
	fi
}

# The first line of a table that is no comment, with single blanks.
heading() {
	awk '!/^#/ { $1 = $1; print; exit }' <<<"$1"
}
