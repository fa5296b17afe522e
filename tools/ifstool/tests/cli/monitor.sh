#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# monitor on a mock cgroup tree, whose counters the test moves.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_cgroup.sh
. "$TESTS_DIR/helpers/mock_cgroup.sh"

MONITOR=("${MOCKED[@]}" monitor)

# put FILE: replaces it in one step.
put() {
	mkdir -p "${1%/*}"
	cat >new && mv new "$1"
}

# stat_file DIR EVENTS [LINE]
stat_file() {
	printf '%s\n' "Interference      Total Time (ns)" "hardirq           $(($2 * 1100))" "" \
		"hardirq distribution" "[1.02 us, 2.04 us)      : $2" "${@:3}" "" |
		put "$1/interference.stat"
}

samples() {
	samples_in "$capture"
}

# Waits until all cgroups, of which there are at most four, were read afresh.
settle() {
	wait_for 60 holds "$capture" $(($(samples) + 9))
}

# start CAPTURE OPTION...
start() {
	capture=$1
	rm -f "$capture"
	"${MONITOR[@]}" -d 5m -i 10ms -o "$@" 2>log &
	pid=$!
	settle
}

# stop [SIGNAL]: leaves $status and $err.
stop() {
	[ $# -eq 0 ] || kill -"$1" $pid
	wait $pid 2>/dev/null
	status=$?
	err=$(<log)
}

events() {
	"$IFSTOOL" summary --json "$capture" 2>/dev/null |
		jq -r '[.cgroups[] | "\(.cgroup)=\(.categories.hardirq.events)"] | join(" ")'
}

raw a 100

capture=capture.csv
run "${MONITOR[@]}" --cgroup /a --duration 0.2 --interval 4
is "samples at both ends, into capture.csv" "$status $(samples) $out" "0 2 "
like "names the source and sums up" "$err" "source: kernel.*wrote 2 samples.*stolen 0 ns"
between "stops on time, not at the next interval" \
	"$("$IFSTOOL" summary --json capture.csv | jq '.cgroups[0].duration_s')" 0.1 3.5
"${MONITOR[@]}" -q -G a -d 1ms
check "the default interval is 1 s" grep -q ,meta,interval_ns=1000000000, capture.csv
is "an older capture is replaced" "$(samples)" 2
like "progress on a terminal, of the default 30 s" \
	"$(script -qec "timeout --foreground 1 ${MONITOR[*]} -G a" /dev/null)" "0 of 30 s, 1 samples"

# However late some samples are, the others stay on the grid.
"${MONITOR[@]}" -q -G a -d 1 -i 10ms 2>/dev/null
between "deadlines do not drift: percent of samples in the same quarter of the interval" \
	"$(awk -F, '$4 == "monotonic_ns" { n++; at[int($5 % 1e7 / 1e5)]++ }
	END { for (i = 0; i < 100; i++) {
		for (j = sum = 0; j < 25; j++) sum += at[(i + j) % 100]
		if (sum > best) best = sum
	} print 100 * best / n }' capture.csv)" 45 100

# A shell starts background jobs with SIGINT ignored, unless it has job control.
set -m
for signal in INT TERM HUP KILL; do
	raw a 100
	start signal.csv -G a
	raw a 142
	[ $signal != KILL ] || settle
	stop $signal
	is "SIG$signal keeps all that happened" "$(events)" a=42
	[ $signal = KILL ] || like "and ends cleanly" "$status $err" "^0 .*early by SIG$signal"
done
set +m

raw a 100
start killed.csv.gz -G a
raw a 107
settle
stop KILL
is "a compressed capture survives SIGKILL" "$(events)" a=7

resident_kib() {
	awk '$1 == "RssAnon:" { print $2 }' /proc/$pid/status
}
start long.csv -G a -i 1ms
before=$(resident_kib)
wait_for 120 holds "$capture" 600
between "memory does not grow with the samples" $(($(resident_kib) - before)) -512 512
stop TERM

raw gone 1
start gone.csv -G gone
raw gone 6
settle
mv $CG/gone removed
stop
like "a removed cgroup ends the run" "$status $(events) $err" "^3 gone=5 .*cgroup was removed"

start junk.csv -G a
echo junk | put $CG/a/interference.raw
wait_for 60 grep -q skipped log
raw a 110
stop TERM
like "an unreadable sample is skipped" "$status $(events) $err" "^3 a=3 .*readings failed"

stat_file $CG/euler 10
start euler.csv -G euler
stat_file $CG/euler 15 "x: y"
settle
stat_file $CG/euler 3
stop TERM
like "openEuler's file, with an odd line and a reset" "$status $(events) $err" \
	"^0 euler=8 .*skipping lines such as 'x: y'"

raw b 0
start two.csv -G a -G b
raw a 111
raw b 2
stop TERM
like "several cgroups" "$(events) $err" "^a=1 b=2 .*stolen 3.30 us"

raw a/old 0
start tree.csv -G a --recursive
raw a/new 5
raw a/old 3
settle
mv $CG/a/old removed-too
raw a/new 9
settle
raw a/old 20
settle
stop TERM
is "descendants come, go and come again" "$status $(events)" "0 a=0 a/old=23 a/new=4"
is "unchanged rows are left out" "$(grep -c ,a,hardirq,total_time_ns, tree.csv)" 1
raw a/new/deep 0
capture=capture.csv
"${MONITOR[@]}" -q -G a --max-depth 1 -d 1ms
unlike "--max-depth" "$(events)" deep

# culprits NS
culprits() {
	printf '%s\n' "version 1" "armed 1" "hardirq total_ns=$1 other_ns=0 unknown_ns=0" \
		"hardirq kind=irq entry=1 id=24 ns=$1 samples=0 name=eth0\\040rx" \
		>$CG/b/interference.culprits
}
culprits 900
"${MONITOR[@]}" -q -G b -d 1ms
check "culprits are recorded" grep -q ',culprit_ns kind=irq entry=1 id=24 name=eth0 rx,900$' capture.csv
"${MONITOR[@]}" -q -G b -d 1ms --no-culprits
unlike "--no-culprits" "$(<capture.csv)" culprit_ns

echo "usage_usec 7" >$CG/b/cpu.stat
"${MONITOR[@]}" -q -G b -d 1ms
check "CPU time is recorded" grep -q ,meta,cpu_time_ns,7000 capture.csv

mkdir -p v1/sys/fs/cgroup/{cpu,cpuacct}/{x,y}
stat_file v1/sys/fs/cgroup/cpu/x 1
stat_file v1/sys/fs/cgroup/cpuacct/y 2
"$IFSTOOL" --sysroot v1 monitor -q -G x -G y -d 1ms
is "v1: under cpu, or under cpuacct behind a bare directory" "$(events)" "x=0 y=0"

# An error comes before the ten minutes of waiting, and spares the old capture.
denied() {
	refuses "$1" "$2" timeout 60 "${MONITOR[@]}" -d 10m "${@:3}"
}

cp capture.csv kept.csv
mkdir $CG/{bare,empty,junk}
touch $CG/empty/interference.stat
seq 3 >$CG/junk/interference.stat
denied "no cgroup given" "-G CGROUP"
denied "no such cgroup" "absent" -G absent
denied "a way out of the hierarchy" '\.\.' -G ../a
denied "a kernel without IFS" "CONFIG_CGROUP_IFS" -G bare --source kernel
denied "no source at all" "no source works" -G bare
denied "an empty file" "empty or is not in" -G empty
denied "a junk file" "junk/interference.stat" -G junk
denied "an unknown source" "choose one of" -G a --source magic
denied "a missing folder" "cannot write absent/x.csv" -G a -o absent/x.csv
denied "a full disk" "No space left" -G a -o /dev/full
for value in -1 0 nan 1x; do
	denied "-i $value" "at least 1ms" -G a -i $value
	denied "-d $value" "above 0" -G a -d $value
done
check "the old capture is untouched" cmp capture.csv kept.csv
refuses "no command" "Usage" "$IFSTOOL"

finish
