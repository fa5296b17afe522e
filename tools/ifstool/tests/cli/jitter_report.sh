#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# report and diff on the probes' own output, and on copies as users keep them.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
own_tracefs
need_counter
cd "$TMP" || exit 2

# compared BASE CURR OPTION...: leaves the metrics' values in $values.
compared() {
	run "$IFSTOOL" diff -b "$1" -c "$2" --json "${@:3}"
	values=$(jq -c '[.metrics[] | [.name, .base, .curr]]' <<<"$out")
}

short=(-c "$CPU" -n 0.02 --duration 0.1)
probe cpu cpujitter "${short[@]}"
probe relaxed cpujitter "${short[@]}" --counter-read relaxed &
probe mem memjitter "${short[@]}" --bytes 1M &
probe bigger memjitter "${short[@]}" --bytes 2M &
wait
runs=(cpu:gap mem:read)
if [ -w "$TRACEFS/instances" ]; then
	probe irq irqjitter "${short[@]}"
	runs+=(irq:hardirq)
else
	skip "irqjitter's output" "needs root and tracefs"
fi
for name in "${runs[@]}"; do
	run "$IFSTOOL" report -b "${name%:*}" -c "${name%:*}" -o "$name.html"
	check "report draws ${name%:*}jitter" grep -q "${name#*:}" "$name.html"
	compared "${name%:*}" "${name%:*}" --point --fail-if "${name#*:}.p99>+10%"
	is "diff finds it equal to itself" "$(jq -r .verdict <<<"$out")" \
		"$([ "$(<"${name%:*}.status")" = 0 ] && echo pass || echo inconclusive)"
done

refuses "unlike counter reads" "counter_read.*ordered.*relaxed" \
	"$IFSTOOL" diff -b cpu -c relaxed
refuses "unlike sizes" "bytes.*1048576.*2097152" \
	"$IFSTOOL" report -b mem -c bigger -o unlike.html
refuses "unlike probes" "cpujitter.*memjitter" "$IFSTOOL" diff -b cpu -c mem

# The gate, on gap time that is known: 10 us against 30 us in two seconds.
cp "$FIXTURES/fuzz/jitter_read/cpu.jsonl" stock
sed 's/"count":"2","sum":"10000"/"count":"2","sum":"30000"/' stock >worse
compared stock worse --point --fail-if 'gap.time>+10%'
is "more gap time fails the gate" \
	"$status $(jq '.metrics[] | select(.name == "gap.time") | .ratio' <<<"$out")" "1 3"
compared worse stock --point --fail-if 'gap.time>+10%'
is "less passes it" "$status" 0

compared cpu cpu
clean=$values
gzip <cpu >gzipped
jq . cpu >indented
jq -cS . cpu >sorted
{ printf '\xef\xbb\xbf\r\n' && sed 's/$/\r\n\r/' cpu; } >windows
head -c -1 cpu >unterminated
for copy in gzipped indented sorted windows unterminated; do
	compared cpu $copy
	is "a copy reads the same: $copy" "$status $values" "0 $clean"
done

head -c -50 cpu >torn
compared cpu torn --point --fail-if 'gap.time>+10%'
like "a torn file cannot pass a gate" "$status $err$out" "^3 .*cut short"

sed 3d cpu >holed
sed 1d cpu >headless
cat cpu cpu >twice
sed '2i ifstool: a warning' cpu >mixed
sed '2s/"count":"[0-9]*"/"count":"-1"/' cpu >negative
sed '1s/"format":1/"format":2/' cpu >newer
head -n 1 cpu >bare
"$IFSTOOL" cpujitter --samples 9 >table
while read -r name message; do
	refuses "a bad file: $name" "$name: $message" "$IFSTOOL" diff -b cpu -c "$name"
done <<'END'
holed line 3: .*records are missing
headless line 1: the meta record must come first
twice line 8: a second run
mixed line 2: not a JSON record
negative line 2: "count" is
newer line 1: format 2
bare has no complete window
table line 1: .*--json
END
finish
