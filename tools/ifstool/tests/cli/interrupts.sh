#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ifstool interrupts: real machines' files, made-up ones, and this machine.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/metrics.sh
. "$TESTS_DIR/helpers/metrics.sh"

ROOT=$TMP/root
mkdir -p "$ROOT/proc"

# place FILE NAME: as /proc/NAME.
place() {
	bzip2 -dcf "$1" >"$ROOT/proc/$2"
}

check_samples() {
	local file name want shape

	for file in "$SAMPLES"/interrupts/*.txt*; do
		name=${file%.txt*}
		want=$name.no-double-count.json
		[ -e "$want" ] || want=$name.expected.json
		place "$file" interrupts
		run rooted interrupts --once --json
		is "${name##*/}: ids, totals and active sources" \
			"$(field '.cpus | [map(.cpu), map(.total | tonumber), map(.active_sources)] | tojson')" \
			"$(jq -cs '[.[0].cpus, .[0].totals, .[1].active_sources]' "$want" "$name.expected.json")"
		is "${name##*/}: the total is their sum" "$(field .total)" "$(jq '.totals | add' "$want")"
	done
	for file in "$SAMPLES"/softirqs/*.txt*; do
		place "$file" softirqs
		run rooted interrupts --once --json
		shape=$(awk 'NR == 1 { n = NF } NR > 1 { for (i = 2; i <= NF; i++) s += $i }
			END { printf "%d %.0f", n, s }' "$ROOT/proc/softirqs")
		is "softirqs of ${file##*/}" "$(field '.softirqs | "\(.cpus | length) \(.total)"')" "$shape"
	done
}

if [ -d "$SAMPLES" ]; then
	check_samples
else
	skip "files of real machines" "no samples under \$IFS_SHARED"
fi

# table CPU0_COUNT CPU2_COUNT ERRORS
table() {
	printf ' CPU0 CPU2\n 9: %s %s PCI-MSI 1-edge eth\033[31m\nLOC: 5 0 Local timer\nERR: %s\n' \
		"$@" >"$TMP/next"
	mv "$TMP/next" "$ROOT/proc/interrupts"
}

printf ' CPU0 CPU1 CPU2\nNET_RX: 1 20 300\n' >"$ROOT/proc/softirqs"
table 4294967290 10 7
run rooted interrupts --once
like "softirqs are matched by CPU id, not by column" "$out" " 2 +10 +1 .* 300 +1 +NET_RX"
like "the total leaves out ERR" "$out" "total +4294967305 .*ERR: 7, on no CPU"
like "it shows what the read cost" "$out" "This read took [0-9.]+ [mun]s"
unlike "a name's control bytes stay off the terminal" "$out" $'\033'

spawn "$IFSTOOL" --sysroot "$ROOT" interrupts -i 50ms --json >"$TMP/rows"
wait_for 30 has_lines "$TMP/rows" 1
table 94 60 9
wait_for 30 grep -q '"total":"150"' "$TMP/rows"
reap "$spawned"
out=$(jq -c 'select(.total != "0")' "$TMP/rows")
is "a window's counts survive the wrap" \
	"$(field '[.cpus[].total, .global.ERR, .sources[0].label] | join(" ")')" "100 50 2 9"
near "a rate is over the measured window" "$(field '.per_s * (.window_ns | tonumber) / 1e9')" 150 1

rm "$ROOT/proc/softirqs"
run rooted interrupts --once --json
is "missing softirqs are null" "$status $(field .softirqs)" "0 null"
: >"$ROOT/proc/interrupts"
refuses "a masked file" "is empty" rooted interrupts --once
printf 'CPU0 CPU1\nLOC: 1 2 timer\n 9: 1 x\n' >"$ROOT/proc/interrupts"
refuses "a damaged row" "row 2 is not" rooted interrupts --once
head -c 3000000 /dev/zero >"$ROOT/proc/interrupts"
refuses "an endless line" "past the limits" rooted interrupts --once
refuses "over 50 reads a second" "at least 20ms" "$IFSTOOL" interrupts -i 19ms

timer_ticks() {
	awk '$1 == "TIMER:" || $1 == "SCHED:" || $1 == "RCU:" { for (i = 2; i <= NF; i++) s += $i }
		END { printf "%.0f", s }' /proc/softirqs
}

before=$(timer_ticks)
run "$IFSTOOL" interrupts --once --json
between "this machine's counts lie between two of awk's" \
	"$(field '[.softirqs.sources[] | select(.label | test("^(TIMER|SCHED|RCU)$")).total | tonumber] | add')" \
	"$before" "$(timer_ticks)"
run "$IFSTOOL" interrupts -i 20ms -n 3 --json
is "--count ends it" "$(wc -l <<<"$out")" 3

finish
