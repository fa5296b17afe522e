#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The jitter probes' JSON Lines in diff and report.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/report.sh
. "$TESTS_DIR/helpers/report.sh"

# probe FILE GAPS [MODE]: one second of cpujitter with so many gaps of 4.1 us.
probe() {
	mkdir -p "$(dirname "$1")"
	jq -nc --argjson gaps "$2" --arg mode "${3:-ordered}" '
		{type: "meta", format: 1, tool: "cpujitter", start_unix_ns: "1000000000000000000",
		 metrics: ["cpu_iteration_elapsed_ns"], settings: {mode: $mode}, host: {kernel: "6.\($gaps)"}},
		{type: "window", start_ns: "0", end_ns: "1000000000", series: {metric: "cpu_iteration_elapsed_ns"},
		 stats: {count: (1e6 + $gaps), sum: (2e7 + 4100 * $gaps), max: 4100,
			 bins: [[20, 20, 1e6], [4096, 4127, $gaps]]},
		 gaps: {floor_ns: 1000, count: $gaps, sum: (4100 * $gaps)}},
		{type: "end", execution: "completed", exit_code: 0, duration_ns: "1000000000"}' >"$1"
}

for n in 1 2 3; do
	probe stock/$n.jsonl $((1980 + 10 * n))
	probe tuned/$n.jsonl $((490 + 5 * n))
done

run "$IFSTOOL" diff stock tuned --json --fail-if 'gap.time>-50%'
is "tuned against stock passes the gate" "$status $(jq -r .headline <<<"$out")" "0 gap.time fell by 75%"
is "gap time is per second" "$(metric gap.time '[.base, .curr]')" "[8200000,2050000]"
is "a tail never passes the exact maximum" "$(metric loop.p99.9 '[.base, .curr]')" "[4100,20]"
is "the loop's own time is no loss" "$(metric loop.time .)" ""
is "hosts may differ, and are listed" "$(jq -r '.setup_differences[].key' <<<"$out")" kernel
run "$IFSTOOL" diff stock tuned --json --fail-if 'any.events>+10%'
is "more turns of the loop are no regression" "$(jq -c '[.checks[].name]' <<<"$out")" '["gap.events"]'
run "$IFSTOOL" diff tuned stock --fail-if 'gap.time>+10%'
is "the other way round fails" $status 1

run "$IFSTOOL" report stock tuned -o r.html
is "the report has both tails and a difference" "$(chart r.html 'series("gap") |
	[(.sides[].tail | unpack), (.difference.rows[0].cells | unpack | add / length)]')" "[[4096,1],[4096,1],-1500]"

probe relaxed.jsonl 500 relaxed
synth capture.csv hardirq=1:1000
refuses "diff refuses unlike settings" "'mode' is ordered in stock and relaxed in" "$IFSTOOL" diff stock relaxed.jsonl
refuses "so does report" "setting 'mode'" "$IFSTOOL" report stock relaxed.jsonl
refuses "a probe against a capture" "cannot be compared" "$IFSTOOL" diff stock capture.csv
sed -i '$d' tuned/2.jsonl
run "$IFSTOOL" diff stock tuned --fail-if 'gap.time>+10%'
like "a run without its end never passes" "$status $out" '^3 .*tuned/2.jsonl was cut short'
mv relaxed.jsonl tuned/
refuses "unlike settings within a folder" "tuned: its runs differ in the setting 'mode'" "$IFSTOOL" report tuned

cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
"$IFSTOOL" cpujitter -c "$cpu" -n 0.1 --duration 0.2 --allow-unstable-counter --json >real.jsonl 2>/dev/null
run "$IFSTOOL" diff real.jsonl real.jsonl --json --per run
is "a real run keeps its count and its maximum" \
	"$(metric loop.events .base) $(metric loop.max .base)" \
	"$(jq -sr 'map(select(.type == "window") | .stats) |
		"\(map(.count | tonumber) | add) \(map(.max // 0 | tonumber) | max)"' real.jsonl)"
finish
