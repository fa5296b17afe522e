# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # lib.sh has the tap_ variables
# Repeats a scene that a stall of the host has spoilt, and no other. The rule is
# that of selftests/lib/harness.c. Source lib.sh first.

ATTEMPTS=${IFS_ATTEMPTS:-10}
LEAST_STALL_NS=1000000
USER_HZ=$(getconf CLK_TCK)

# host_delays ARRAY: the host's steal time, then the run delay of each of QEMU's
# threads. It does not fork, which under emulation would add to them.
host_delays() {
	local -n into=$1
	local file fields

	read -ra fields <"${IFS_HOST_STAT:-/proc/stat}"
	into=($((fields[8] * 1000000000 / USER_HZ)))
	for file in ${IFS_HOST_THREADS-}; do
		read -ra fields <"$file"
		into+=("${fields[1]}")
	done
}

# A scene calls these two around its measurement: other stalls excuse nothing.
stalls_from_here() {
	host_delays delays_then
}

# Threads are stalled side by side, so only the longest delay counts.
stalls_until_here() {
	local delays i gain longest=0

	host_delays delays
	for ((i = 1; i < ${#delays[@]}; i++)); do
		gain=$((delays[i] - delays_then[i]))
		longest=$((gain > longest ? gain : longest))
	done
	stall_ns=$((delays[0] - delays_then[0] + longest))
}

# unless_stalled NS CHECK...: one check, which a stall of NS could make fail.
unless_stalled() {
	local failed=$tap_failed

	tap_failed=0
	"${@:2}"
	if ((tap_failed)); then
		excusable=$((excusable + 1))
		excuse_ns=$(($1 > excuse_ns ? $1 : excuse_ns))
	fi
	tap_failed=$((tap_failed | failed))
}

# lasts NAME NS LOW HIGH [TIMES]: a stall must cover the distance from the range,
# or TIMES that where it takes as many stalled events to move the figure.
lasts() {
	if [[ $2 =~ ^[0-9]+$ ]]; then
		unless_stalled $((($2 < $3 ? $3 - $2 : $2 - $4) * ${5:-1})) \
			between "$1 ($2 ns, of $3 to $4)" "${@:2:3}"
	else
		fail "$1" "expected a time, not: $2"
	fi
}

# retrying SCENE [ARGUMENT]...: plays SCENE again if each check that failed was
# excusable and the stall was long enough. A scene with a clock witness of its
# own sets $stall_ns to what that saw.
retrying() {
	local count=$tap_count failed=$tap_failed try excusable excuse_ns stall_ns

	for ((try = 1; ; try++)); do
		excusable=0 excuse_ns=$LEAST_STALL_NS stall_ns=0
		"$@" >"$TMP/.attempt"
		((excusable && try < ATTEMPTS && stall_ns >= excuse_ns)) || break
		[ "$(grep -c '^not ok' "$TMP/.attempt")" -eq "$excusable" ] || break
		diag "retry of $*, after a stall of $((stall_ns / 1000)) us ($((excuse_ns / 1000)) would do): $(
			sed -n '/^not ok/{s/^[^-]*- //p;q}' "$TMP/.attempt")"
		tap_count=$count tap_failed=$failed
	done
	cat "$TMP/.attempt"
	diag "$*: retries: $((try - 1)); the last stall was $((stall_ns / 1000)) us"
}

# waited_ns PID: how long it has waited for a CPU, by the scheduler's count.
waited_ns() {
	local ns

	read -r _ ns _ <"/proc/$1/schedstat"
	echo "$ns"
}

# reported FILE KEY: a figure that the workload printed.
reported() {
	grep -oP "(?<!\w)$2=\K\d+" "$1"
}
