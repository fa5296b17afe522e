#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# explain on captures whose answers are known.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

cd "$TMP" || exit

# Ten seconds in which "$2" takes 400 ms a second for the first five, while an
# interrupt takes 100 ms a second for the last five.
capture() {
	local t at took irq row

	for t in {0..10}; do
		printf -v at '2026-12-25T10:00:%02d.000000Z,%s' "$t" "$1"
		took=$((400 * (t < 5 ? t : 5))) irq=$((100 * (t > 5 ? t - 5 : 0)))
		[ "$t" != 0 ] || printf '%s\n' "$at,meta,"{format,"container:$1=web-$1"}",1"
		for row in "rundelay,"{total_time_ns,blame_total_ns}",$((took * 1000000))" \
			"rundelay,\"bucket_[3670016 ns, 4194304 ns)\",$((took / 4))" \
			"rundelay,blame_unknown_ns,$((took * 100000))" rundelay,blame_quantum_ns,1000000 \
			"rundelay,culprit_ns kind=cgroup entry=1 id=7 name=/$2,$((took * 900000))" \
			"rundelay,culprit_samples kind=cgroup entry=1,$((took / 5))" \
			"hardirq,"{total_time_ns,blame_total_ns}",$((irq * 1000000))" \
			"hardirq,culprit_ns kind=irq entry=2 id=24 name=eth0,$((irq * 1000000))" \
			"meta,monotonic_ns,$((t + 100))000000000"; do
			echo "$at,$row"
		done
	done
}

HEADER=timestamp,cgroup_id,category,metric_type,value
{ echo $HEADER && capture shop batch/etl; } >a.csv

# field FILTER OPTION...
field() {
	"$IFSTOOL" explain --json "${@:2}" | jq -rc "$1"
}

run "$IFSTOOL" explain a.csv
is "the first line is the verdict" "$status ${out%%$'\n'*}" \
	"0 batch/etl took 72% of the 2.50 s that web-shop (shop) lost"
run "$IFSTOOL" explain --verbose a.csv
like "each category has its loss, p99 and max" "$out" "rundelay +2.00 s +80.0% +500 +<=4.20 ms +<=4.20 ms"
like "culprits have their sampling error, and the rest is unknown" "$out" \
	"1.80 s +90.0% +\+-2% +batch/etl.rundelay +200 ms +10.0% +- +unknown"
like "it says what to try" "$out" "Try next:.- Lower the cpu.weight of batch, which competes with web-shop"
like "and what was not measured" "$out" "Not measured:.- spinlock, mutex, .*throttle"
is "JSON" "$(field '[.cgroup, .stolen_ns, .verdict, (.culprits[] | .name, .ns)]' a.csv)" \
	'["shop","2500000000","neighbour","batch/etl","1800000000","eth0","500000000","unknown","200000000"]'
is "an absent metric is null" "$(field .intp.mbw a.csv)" '{"v":null,"status":"unavailable"}'

for from in 5 5000ms 10:00:05 '11:00:05+01:00' 2026-12-25T10:00:05Z '2026/12/25 10:00:05'; do
	is "--from $from" "$(field .headline a.csv --from "$from")" \
		"IRQ 24 (eth0) took 100% of the 500 ms that web-shop (shop) lost"
done
like "the advice names the interrupt" "$(field '.advice[0]' a.csv --from 5)" /proc/irq/24/
is "--from and --to" "$(field '[.duration_s, .stolen_ns]' a.csv --from 1 --to 3)" '[2,"800000000"]'
is "--min-share sets what is quiet" "$(field .verdict a.csv --min-share 50%)" quiet
is "--min-spike too" "$(field '[.verdict, .spike.total_ns]' a.csv --min-share 50 --min-spike 3ms)" \
	'["neighbour","400000000"]'

{ cat a.csv && capture $'odd\e[2J' $'hog\e[2J\xff'; } >two.csv
is "every cgroup is explained" "$(field .verdict two.csv)" $'neighbour\nneighbour'
is "-G chooses one, by path or container" "$(field .cgroup two.csv -G /shop/) $(field .cgroup two.csv -G web-shop)" \
	"shop shop"
run "$IFSTOOL" explain two.csv
like "odd names are escaped" "$out" 'hog\\x1b\[2J\\xff took'
unlike "everywhere" "$out" $'\e'

head -n -3 a.csv >cut.csv
run "$IFSTOOL" explain cut.csv
like "a cut capture is explained, with exit 3" "$status $out" "^3 batch/etl took"
grep -v -e culprit -e blame a.csv >blind.csv
like "without culprits it blames nobody" "$(field '[.certain, .headline, .not_measured.culprits]' blind.csv)" \
	'^\[false,"waiting for a CPU took 80% .*unknown","not in the capture"'
if [ -d "$IFS_SHARED/samples/openeuler" ]; then
	sample=$IFS_SHARED/samples/openeuler/captures/plain_1s.csv
	is "openEuler's capture gives summary's total" "$(field .stolen_ns "$sample")" \
		"$("$IFSTOOL" summary --json "$sample" | jq -r '.cgroups[].stolen_ns')"
else
	skip "openEuler's capture" "no samples in \$IFS_SHARED"
fi

refuses "no input" "give a capture" "$IFSTOOL" explain
refuses "another cgroup" "has no cgroup 'db'; it has 'shop'" "$IFSTOOL" explain a.csv -G db
refuses "an empty range" "it lasts 10.0 s from 2026-12-25T10:00:00" "$IFSTOOL" explain a.csv --from 1m
refuses "a date that could be read two ways" "2026-12-25T" "$IFSTOOL" explain a.csv --from '01/02/2026 10:00'
refuses "-d with a capture" "--from and --to" "$IFSTOOL" explain a.csv -d 5
refuses "--from with neither a capture nor a history" "has no history" \
	"$IFSTOOL" explain --history "$TMP" -G / --from 5
finish
