#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ifstool intp: its flags, formats and refusals, and real machines' files.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/metrics.sh
. "$TESTS_DIR/helpers/metrics.sh"

TAB=$'\t'
ln -s "$IFSTOOL" "$TMP/intp"
live_sysroot

# Loading BPF would take most of each run.
intp() {
	"$TMP/intp" --source procfs "$@"
}

ln -s "$(command -v sleep)" "$TMP/nap-$$"
spawn "$TMP/nap-$$" 600 && first=$spawned
spawn "$TMP/nap-$$" 600 && second=$spawned
wait_for 10 grep -q nap "/proc/$second/comm"

# shellcheck disable=SC2046 # as users type it
run intp -p $(pgrep -f "nap-$$") -i 100ms -d 0.3
like "-p takes several matches, and 100ms gives rows" "$status $out" \
	"^0 # v2 backends: netp=[a-z]+ .* cpu=cpu_clock
netp${TAB}nets${TAB}blk${TAB}mbw${TAB}llcmr${TAB}llcocc${TAB}cpu(
(([0-9]+|--)$TAB){6}0){1,3}$"
like "stderr says what is not the target's" "$err" "nets is the host's"
run intp -p "$(pgrep -f "nap-$$")" -d 50ms --no-header
is "the matches may be one word; --no-header" "$status $(wc -l <<<"$out")" "0 1"
run intp --pids "$first,$second,4194999" --interval 0.05 --duration 0.05 --output json
is "intp's long flags" "$(field '.cpu | "\(.status) \(.scope)"')" "ok target"
like "a match that has ended is left out" "$err" "no process 4194999"
is "JSON has the seven in order" "$(field 'keys_unsorted | join(" ")')" "t netp nets blk mbw llcmr llcocc cpu"
is "each has a backend, a scope, and a value or a reason" \
	"$(field 'del(.t) | all(.backend and .scope and .unit and (.v != null or .note))')" true
run intp --comm "nap-$$" -d 50ms --json --disable-metric blk --no-raw-mbw --clip-mbw
is "--comm and --disable-metric" "$(field '"\(.cpu.scope) \(.blk.v)"')" "target null"

refuses "a cgroup that does not exist" "no-such-$$" intp --cgroup "/sys/fs/cgroup/no-such-$$" -d 50ms
refuses "a process that does not exist" "no process 4194999" intp -p 4194999 -d 50ms
refuses "an empty pgrep" "pgrep" intp -p -i 100ms
refuses "a word among the PIDs" "'12x' is not a process id" intp -p 1,12x
refuses "an unknown name" "no process is named" intp --comm "none-$$"
refuses "two targets" "one target" intp -p 1 -G /
refuses "a file as --output" "redirect" intp --output out.tsv
refuses "an unknown disk" "no disk 'nope'" intp --disk /dev/nope -d 50ms
refuses "an unknown interface" "no interface 'nope'" intp --iface nope -d 50ms
refuses "an unknown backend" "kernel, bpf, procfs" intp --force-backend nets:x
refuses "a backend that does not work" "no monitoring" rooted intp --force-backend mbw:resctrl
refuses "half a pair of events" "go together" intp --llc-ref-event software/config=2/
refuses "a speed of 0" "bytes a second" intp --nic-speed-bps 0

run rooted intp --source procfs --no-perf-events -d 0.1 --format meyer
like "meyer leaves unknown fields empty, and goes on" "$status $out" "^0 [0-9]*;[0-9]*;[0-9]*;;;;[0-9]+$"
like "and says why" "$err" "llcocc is unavailable: resctrl"
run rooted intp --source procfs --no-perf-events -d 0.1 --format meyer --missing 0
like "--missing fills them" "$out" "^([0-9]+;){6}[0-9]+$"

run intp -i 50ms -d 0.15 --output prometheus
like "Prometheus lines are intp's" "$out" 'intp_v2\{metric="cpu",backend="procfs_system",status="ok"\} [0-9]+\.[0-9]{3}'
is "no series comes twice" "$(grep -v '^#' <<<"$out" | cut -d' ' -f1 | sort | uniq -d)" ""
mkdir "$TMP/prom"
run intp -p "$first" -i 50ms -d 0.15 --textfile "$TMP/prom/intp.prom"
is "--textfile holds one exposition" "$(cat "$TMP"/prom/* | grep -c '^intp_v2{metric="cpu"')" 1
refuses "a textfile that cannot be written" "cannot write" intp -d 50ms --textfile "$TMP/no/x"

run intp --list-backends
like "--list-backends labels the estimate" "$out" "nets .* degraded +host +procfs .* an estimate"

"$TMP/intp" --source procfs -p "$first" -i 50ms -d 1m >"$TMP/rows" 2>"$TMP/log" &
wait_for 30 has_lines "$TMP/rows" 3
kill "$first"
wait $!
like "it stops when its processes end" "$? $(<"$TMP/log")" "^3 .*processes have ended"

[ -d "$SAMPLES" ] || {
	skip "files of real machines" "no samples under \$IFS_SHARED"
	finish
}

ROOT=$TMP/samples
mkdir -p "$ROOT"/proc/net "$ROOT/sys/fs"
ln -s "$SAMPLES/resctrl" "$ROOT/sys/fs/resctrl"
run rooted intp --json -d 10ms --metrics mbw,llcocc --llc-size-bytes 220M
is "the host's occupancy sums the control groups of a real resctrl tree" "$(field .llcocc.value)" \
	"$(awk '{ s += $1 } END { print s }' "$SAMPLES"/resctrl/{,*/}mon_data/*/llc_occupancy)"
is "its counters stand still" "$(field '.mbw | "\(.backend) \(.value)"')" "resctrl 0"

# reads_all FOLDER PATH METRIC VALUE
reads_all() {
	local file

	for file in "$SAMPLES/$1"/*; do
		cp "$file" "$ROOT/proc/$2"
		run rooted intp --json -d 10ms --metrics "$3"
		like "$1/${file##*/} is read" "$(field ".$3 | \"\(.value) \(.note)\"")" "^$4"
	done
}

reads_all diskstats diskstats blk "0 null"
reads_all netdev net/dev netp "0 the link speed"
reads_all stat stat cpu "null no clock tick"

finish
