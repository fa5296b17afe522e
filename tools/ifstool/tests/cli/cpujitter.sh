#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cpujitter on this machine: its records, its endings and planted stalls.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
need_counter

run "$IFSTOOL" cpujitter "-c$CPU" -n0.04 --duration 0.1 \
	--threshold cpu_iteration_elapsed_ns=5000
is "the columns" "$status $(heading "$out")" \
	"0 TIME(s) CPU COUNT MIN AVG P99<= P99.9<= MAX ACTIVE% LOSS QUALITY PART"
is "windows tile the duration, and the last is partial" \
	"$(awk '/^ +0\./ { printf "%s %s %s,", $1, $2, $12 }' <<<"$out")" \
	"0.040 $CPU no,0.080 $CPU no,0.100 $CPU yes,"
like "the total adds up the rows" "$out" "$(awk '/^ +0\./ {
	n += $3; sub(/.*=/, "", $13); over += $13 }
	END { printf "# SUMMARY scope=reported_windows.*# TOTAL .* COUNT=%d .* >5000=%d\n",
		n, over }' <<<"$out")"$'\n.*# END execution=completed exit_code=0'

probe raw cpujitter --cpu "$CPU" --interval 60 --raw --samples 1000 --batch 300 \
	--counter-read relaxed --threshold 25 --gap-floor 30 --allow-unstable-counter
answers "a suitable counter stays qualified when an unsuitable one is allowed" raw \
	'$last | [.execution, .exit_code, .quality.status, .cleanup.confirmed]' \
	'["completed",0,"qualified",true]'
answers "meta holds the settings, and null for the unknown" raw \
	'$meta | [.settings | .counter_read, .batch, .duration_ns] +
	[.probe.physical_accuracy_ns]' '["relaxed","300",null,null]'
answers "--samples is exact" raw \
	'[(map(select(.type == "sample")) | length), $last.observations_emitted]' \
	'[1000,"1000"]'
answers "the statistics are those of the raw samples" raw \
	'(map(.value // empty | tonumber) | sort) as $v | $last.totals[0].stats |
	([.sum, .min, .max, .over_threshold, $last.gaps.count] | map(tonumber)) ==
	($v | [add, min, max, (map(select(. > 25)), map(select(. >= 30)) | length)])
	and (.p99 | tonumber | . >= $v[989] and . <= $v[989] * 1.01)' true
is "--raw as a table" "$("$IFSTOOL" cpujitter --raw --samples 7 |
	grep -c '^ .* cpu_iteration_elapsed_ns ')" 7

for signal in INT TERM; do
	launch open "$IFSTOOL" cpujitter --json
	halt $signal
	answers "SIG$signal ends a run without a bound as done" open \
		"[$status, \$last.type, \$last.exit_code, \$windows[-1].partial]" \
		'[0,"end",0,true]'
done
launch cut "$IFSTOOL" cpujitter --json --duration 600
halt TERM
answers "a signal before the bound makes the run partial" cut \
	"[$status, \$last.execution, \$last.exit_code]" '[3,"interrupted",3]'

"$IFSTOOL" cpujitter -n 0.001 --duration 20 2>"$TMP/err" | head -n 1 >/dev/null
like "a closed pipe is an error" "${PIPESTATUS[0]} $(<"$TMP/err")" "^2 .*Broken pipe"
"$IFSTOOL" cpujitter --duration 20 >/dev/full 2>"$TMP/err"
like "so is a full disk" "$? $(<"$TMP/err")" "^2 .*No space left"

[ "$CPU" != "$HOME_CPU" ] || skip_all "the rest needs two CPUs"
launch moved "$IFSTOOL" cpujitter -c "$CPU" --json --duration 20
taskset -pc "$HOME_CPU" "$pid" >/dev/null 2>&1
wait "$pid"
answers "a probe that is moved off its CPU stops" moved \
	"[$?, \$last.quality.reasons[0]]" '[3,"cpu_migrated"]'

chrt -f 1 true 2>/dev/null || skip_all "the rest needs real-time priority"
taskset -pc "$HOME_CPU" $$ >/dev/null

# stalled NAME LOAD OPTION...: a run that only LOAD can preempt. Leaves its $max,
# and its wait for the CPU in $waited.
stalled() {
	launch "$1" chrt -f 1 "$IFSTOOL" cpujitter -c "$CPU" --json "${@:3}"
	# shellcheck disable=SC2086 # several arguments
	[ -z "$2" ] || "$WORKLOAD" -f 3 -c "$CPU" $2 >"$TMP/load"
	sleep 0.05
	waited=$(waited_ns "$pid")
	halt TERM
	max=$(ask "$1" '$last.totals[0].stats.max')
}

# witnessed NAME LOAD: the same beside a second clock, which sees each stall that
# the probe can, the hypervisor's too. Leaves the longest in $longest.
witnessed() {
	local witness

	"$WORKLOAD" -f 2 -c "$CPU" -r "$TMP/ready" witness 500 >"$TMP/witness" &
	witness=$!
	read -r <"$TMP/ready"
	stalled "$@"
	kill $witness
	wait $witness
	longest=$(reported "$TMP/witness" longest_ns)
}

mkfifo "$TMP/ready"
# A stall that starts between two batches is not seen, so there are many.
witnessed stall "nap 20 5000 20000"
between "a planted stall of 20 ms is the maximum: $max ns, and $longest to a witness" \
	"$max" 19e6 $((longest * 101 / 100))
witnessed control ""
between "without it, there is none: $max ns, and $longest to a witness" \
	"$max" 1 $((longest * 101 / 100))

run "$IFSTOOL" cpujitter --explain --duration 0.01
if [[ $err == *"--explain:"* ]]; then
	skip "--explain" "${err//$'\n'/}"
	finish
fi
like "--explain in the table" "$out" \
	" gaps=[0-9]+ hardirq=[0-9]+ .*# EXPLAIN tasks .*# EXPLAIN unexplained"

explain_stall() {
	local planted gaps tasks named

	stalled why "nap 2 30000 50000" --explain --source auto -n 60
	planted=$(reported "$TMP/load" cpu_ns)
	read -r gaps tasks named < <(ask why '$last.explain | [.gap_ns, .parts_ns.tasks,
		(.tasks[] | select(.name == "workload").ns)] | join(" ")')
	between "--explain puts a task's stall under tasks: $tasks ns of $planted to $waited" \
		"$tasks" $((planted * 98 / 100)) $((waited * 102 / 100))
	between "and names the task: $named ns" "$named" \
		$((planted * 98 / 100)) $((waited * 102 / 100))
	lasts "and the gaps hold little else" "$gaps" $((tasks * 98 / 100)) $((tasks * 125 / 100))
}

retrying explain_stall
answers "the parts and the remainder add up to the gaps" why \
	'$last.explain | ([.parts_ns[] // 0, .unexplained_ns | tonumber] | add) ==
	(.gap_ns | tonumber)' true
is "its cgroup is gone" "$(find /sys/fs/cgroup -name "ifs-cpujitter-$pid")" ""
finish
