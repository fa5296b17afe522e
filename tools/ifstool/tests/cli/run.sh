#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # the commands under test are shell scripts
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

RUN=("$IFSTOOL" run --source procfs)
# Saves its cgroup's name in $0, and its background child's id beside it.
LINGER='grep -o "ifstool-run-[0-9]*" /proc/self/cgroup | head -n 1 >"$0"
	setsid sleep 300 & echo $! >"$0.pid"'

# meta CAPTURE KEY
meta() {
	sed -nE "s/.*,meta,$2(=(.*),1|,([0-9]+))\$/\2\3/p" "$1"
}

captures() {
	find "$1" -type f -printf '%P\n' | sort | paste -sd' '
}

# all_gone FILE: what LINGER noted there.
all_gone() {
	[ -s "$1" ] && [ -z "$(find /sys/fs/cgroup -name "$(<"$1")" 2>/dev/null)" ] &&
		! grep -qs '^State:.[^Z]' "/proc/$(<"$1.pid")/status"
}

test_series() {
	run "${RUN[@]}" --runs 2 --warmup 1 -o a/b -- \
		sh -c 'stat -c %i $(find /sys/fs/cgroup -name ifstool-run-$PPID 2>/dev/null) | head -n 1'
	is "a series ends well" "$status" 0
	is "each run, warm-up too, has a new cgroup" "$(sort -u <<<"$out" | grep -c .)" 3
	is "the warm-up is not kept" "$(captures a/b)" "run-001.csv run-002.csv"
	is "the cgroup has one name in all captures" \
		"$("$IFSTOOL" summary --json a/b/run-002.csv | jq -r '.cgroups[].cgroup')" \
		ifstool-run
	refuses "earlier runs are not replaced" "--append" "${RUN[@]}" -o a/b -- true
	run "${RUN[@]}" -n 1 --append -o a/b -- sh -c 'exit 7'
	is "a failed command makes the series partial" "$status" 3
	is "--append goes on counting" "$(meta a/b/run-003.csv exit_status)" 7
	run "${RUN[@]}" -n 1 -o killed -- sh -c 'kill -TERM $$'
	is "a signal is 128 + N" "$(meta killed/run-001.csv exit_status)" 143
}

# timed FOLDER NAME SCRIPT: the command times itself, and so does the test.
timed() {
	local outer_us=${EPOCHREALTIME/./} inner_us cpu_ns

	run "${RUN[@]}" -n 1 -o "$1" -- bash -c 'start=${EPOCHREALTIME/./}; eval "$0"
		echo $((${EPOCHREALTIME/./} - start)); times' "$3"
	outer_us=$((${EPOCHREALTIME/./} - outer_us))
	inner_us=${out%%$'\n'*}
	cpu_ns=$(awk -F'[ms ]+' 'NR > 1 { s += 60 * ($1 + $3) + $2 + $4 }
		END { printf "%.0f", s * 1e9 }' <<<"$out")
	# The shell prints four times, each cut to the millisecond, and then exits.
	between "$2: CPU time, of $cpu_ns ns" "$(meta "$1/run-001.csv" cpu_ns)" \
		$((cpu_ns - 5000000)) $((cpu_ns + 10000000))
	between "$2: wall time, of $inner_us to $outer_us us" \
		"$(meta "$1/run-001.csv" wall_ns)" "${inner_us}000" "${outer_us}000"
}

# The limit makes a grandchild burn a second of CPU.
test_times() {
	timed burn "with children" '(ulimit -t 1; while :; do :; done); sleep 0.5'
	timed idle "a sleeper" 'sleep 0.3'
}

test_two_commands() {
	run "${RUN[@]}" -n 3 --record-command -o ab -- printf A --versus printf B
	is "two commands take turns to go first" "$out" ABBAAB
	is "each has a folder" "$(captures ab)" \
		"$(echo {base,curr}/run-00{1,2,3}.csv)"
	is "which says what ran" "$(meta ab/curr/run-001.csv command)" "printf B"
	run "$IFSTOOL" diff -b ab/base -c ab/curr --json
	like "diff reads them" "$(jq -r '.metrics[].name' <<<"$out")" rundelay.time
}

# test_signal SIGNAL STATUS: it comes during the second run.
test_signal() {
	"${RUN[@]}" -n 3 -o "$1" -- sh -c "[ -e $1/run-001.csv ] || exit 0
		$LINGER; exec sleep 300" "$1.cgroup" 2>/dev/null &
	wait_for 30 test -s "$1.cgroup.pid"
	kill -"$1" $!
	wait $! 2>/dev/null
	is "SIG$1: the exit status" $? "$2"
	check "SIG$1: no cgroup or process is left" wait_for 30 all_gone "$1.cgroup"
	is "SIG$1: only the whole run is a capture" "$(echo "$1"/*.csv)" "$1/run-001.csv"
}

cd "$TMP" || exit 2
refuses "no command" "command is missing" "${RUN[@]}" -o x
refuses "no second command" "command is missing" "${RUN[@]}" -o x -- true --versus
refuses "no folder" "-o DIR is missing" "${RUN[@]}" -- true
refuses "no runs" "above 0" "${RUN[@]}" -n 0 -o x -- true
refuses "too many runs" "at most" "${RUN[@]}" -n 100001 -o x -- true
refuses "a folder that cannot be made" "/dev/null/x" "${RUN[@]}" -o /dev/null/x -- true
[ "$EUID" -eq 0 ] || skip_all "needs root"

refuses "no such command" "cannot run no such: .*sh -c" "${RUN[@]}" -o x -- "no such"
is "which leaves no capture" "$(captures x)" ""
test_series
test_times
test_two_commands
run "${RUN[@]}" -n 1 -o daemon -- sh -c "$LINGER" daemon.cgroup
check "what a command leaves behind is killed" all_gone daemon.cgroup
test_signal TERM 3
test_signal KILL 137
finish
