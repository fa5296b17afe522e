#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A run that was cut short passes no gate, and a whole one does.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_cgroup.sh
. "$TESTS_DIR/helpers/mock_cgroup.sh"

METRIC=hardirq.time

# gate NAME STATUS FILE [OPTION...]: FILE against itself, so nothing changed.
gate() {
	run "$IFSTOOL" diff -b "$3" -c "$3" --point --fail-if "$METRIC>+10%" "${@:4}"
	if [ "$2" -eq 0 ]; then
		like "$1" "$status $out" "^0 .*Gate: pass"
	else
		like "$1" "$status ${out//[$'\n' ]/}" "^$2 .*Gate:inconclusive.*cutshort"
	fi
}

# unmarked CAPTURE: as a version without the end marks wrote it.
unmarked() {
	grep -vE ',meta,(has_)?end,' "$1" >unmarked.csv
}

raw a 100
"${MOCKED[@]}" monitor -q -G a -d 30ms -i 10ms -o whole.csv 2>/dev/null
gate "a whole capture passes" 0 whole.csv
unmarked whole.csv
gate "without end marks too" 0 unmarked.csv
head -n "$(grep -n ,monotonic_ns, whole.csv | sed -n '2s/:.*//p')" whole.csv >head.csv
gate "cut between two samples" 3 head.csv
gzip <whole.csv | head -c -4 >cut.csv.gz
gate "a cut gzip stream" 3 cut.csv.gz

recording kill.csv -G a
ended KILL
gate "SIGKILL" 3 kill.csv
run "$IFSTOOL" summary --json kill.csv
is "which summary calls partial" "$status $(jq .cut <<<"$out")" "3 true"

recording term.csv -G a
ended TERM
gate "SIGTERM" 3 term.csv
unmarked term.csv
gate "without end marks too" 3 unmarked.csv
check "but it makes a whole report" "$IFSTOOL" report -b term.csv
recording endless.csv -G a -d 365d
ended TERM
gate "a signal is the normal end of an endless run" 0 endless.csv

raw b 1
recording removed.csv -G b
mv $CG/b b.removed
ended
gate "the cgroup's removal" 3 removed.csv

# The end of a run in which one of two cgroups went.
raw b 1
"${MOCKED[@]}" monitor -q -G a -G b -d 30ms -i 10ms -o two.csv 2>/dev/null
printf '2026-12-25T10:00:00Z,b,meta,%s,1\n' gone 'stopped=cgroup removed' >>two.csv
gate "of two cgroups, the one that went" 3 two.csv -G b
gate "but not the one that stayed" 0 two.csv -G a

# bounded CATEGORY: the fixture, with a mark that grows in its one interval.
bounded() {
	awk -F, -v row="lower_bound,counter_$1" \
		'$4 == "monotonic_ns" { print $1 "," $2 "," row "," n++ } 1' \
		"$FIXTURES/capture-format1.csv" >bounded.csv
}

bounded rundelay
run "$IFSTOOL" diff "$FIXTURES/capture-format1.csv" bounded.csv --point \
	--fail-if "rundelay.time>+10%" --json
is "a gate compares a lower bound as it is" "$status" 0
like "which diff notes" "$(jq -c .notes <<<"$out")" '^\["bounded.csv: [^"]*lower bound of rundelay[^"]*"\]$'
like "which summary marks" "$("$IFSTOOL" summary bounded.csv)" "stolen at least 3.24 ms.*>=3.24 ms"

METRIC=gap.time
probe=$FIXTURES/fuzz/jitter_read/cpu.jsonl
gate "a probe's whole output" 0 "$probe"
sed '$d' "$probe" >cut.jsonl
gate "without its end record" 3 cut.jsonl
gzip <"$probe" | head -c -4 >cut.jsonl.gz
gate "in a cut gzip stream" 3 cut.jsonl.gz

[ $EUID -eq 0 ] || skip_all "a killed series needs root"
METRIC=rundelay.time
"$IFSTOOL" run --source procfs -n 1 -i 10ms -o runs -- sleep 300 2>/dev/null &
pid=$!
wait_for 60 holds runs/run-001.csv.part 3
ended KILL
gate "a killed run" 3 runs/run-001.csv.part
finish
