#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ifstool diff and its gate, on made-up runs whose true change is known.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/report.sh
. "$TESTS_DIR/helpers/report.sh"

# exits NAME STATUS REGEX ARGUMENT...: the regex is for the output, unwrapped.
exits() {
	run "$IFSTOOL" diff "${@:4}"
	like "$1" "$status: $(tr -s ' \n' ' ' <<<"$out")" "^$2: .*$3"
}

steady=(rundelay=200:50000:/batch hardirq=1000:2000:eth0 throttle=0:1)
synth base --runs 10 --noise 0.03 --cpus 1 --meta kernel=6.12.1 --meta cpus=0-3 \
	"${steady[@]}" softirq=1000:20000:NET_RX
synth curr --runs 10 --noise 0.03 --cpus 2 --meta kernel=6.12.2 --meta cpus=0-3 \
	"${steady[@]}" softirq=1000:5000:NET_RX --seed 2 --seconds 8

run "$IFSTOOL" diff -b base -c curr --json
is "without a gate there is no verdict" "$status $(jq .verdict <<<"$out")" "0 null"
between "the base's rate is per second" "$(metric softirq.time .base)" 19.5e6 20.5e6
between "runs of twice the length compare per second" "$(metric softirq.time .ratio)" 0.24 0.26
is "the interval holds the true change" \
	"$(metric softirq.time '.interval | .[0] < 0.25 and 0.25 < .[1] and .[1] < 0.28')" true
is "an unchanged category shows none" \
	"$(metric hardirq.time '.interval | .[0] < 1 and 1 < .[1]')" true
between "stolen time is the sum of its parts" "$(metric stolen.time .ratio)" 0.51 0.55
is "percentiles are the pooled buckets' upper edges" \
	"$(metric softirq.p99 '[.base, .curr]')" "[20480,5120]"
is "no events means no percentile" "$(metric throttle.p99 .base)" null
is "intp's metrics are compared" "$(metric intp.cpu '[.base, .curr]')" "[25,50]"
between "interrupt sources are compared" "$(metric 'interrupts.24 eth0-rx-0' .base)" 970 1030
between "culprits are compared" \
	"$(jq '.culprits[] | select(.name == "NET_RX") | .curr / .base' <<<"$out")" 0.24 0.26
is "only what differs in the set-up is listed" \
	"$(jq -c '.setup_differences | map([.key, .base, .curr])' <<<"$out")" \
	'[["kernel","6.12.1","6.12.2"]]'

run "$IFSTOOL" diff base curr --json --per cpu-second
between "per CPU second" "$(metric softirq.time .ratio)" 0.12 0.13
run "$IFSTOOL" diff base curr --json --per run
between "per run" "$(metric softirq.time .ratio)" 0.48 0.52
run "$IFSTOOL" diff base curr --json --per run --from 1 --to 3
between "--from and --to cut each run" "$(metric softirq.events .curr)" 1940 2060

run "$IFSTOOL" diff base curr --fail-if 'any.time>+10%'
like "the table opens with the verdict" "$out" '^Stolen time fell by 4[5-9]%'
between "and fits a commit message" "$(wc -L <<<"$out")" 40 72
exits "Markdown" 0 '\| softirq.time \| [0-9.]+ ms/s \| [0-9.]+ ms/s \| -7[456]% \|' base curr --markdown
run "$IFSTOOL" diff base curr --only softirq --only '*.p99.9'
unlike "--only leaves the rest out" "$out" 'hardirq\.time'
like "and can ask for more" "$out" 'softirq\.time.*hardirq\.p99\.9'
mkdir both && cp -r base curr both/
exits "one folder may hold both sides" 0 'fell by .* both/base/, 10 runs' both

exits "within the limit passes" 0 'Gate: pass' base curr --fail-if 'hardirq.time>+10%'
exits "past the limit fails" 1 'regression: softirq.time' curr base --fail-if 'softirq.time>+10%'
exits "a demanded gain passes" 0 'Gate: pass' base curr --fail-if 'SoftIRQ.Time > -70%'
exits "a floor fails" 1 'floor -10%' base curr --fail-if 'softirq.time<-10%'
exits "any.p99 finds the category" 1 'regression: softirq.p99' curr base --fail-if 'any.p99>2x'
exits "a regression outranks a doubt" 1 'widened for 2 checks' curr base \
	--fail-if 'rundelay.time>+1%' --fail-if 'softirq.time>+10%'
exits "a limit inside the interval is inconclusive" 3 'about [0-9]+ runs a side' \
	base curr --fail-if 'rundelay.time>+1%'
exits "one run a side prints ratios and decides nothing" 3 'softirq.time .* [34]\.[0-9]x.*--point' \
	curr/run-1.csv base/run-1.csv --fail-if 'softirq.time>+10%'
exits "--point fails on the ratio" 1 'point value' \
	curr/run-1.csv base/run-1.csv --fail-if 'softirq.time>+10%' --point
exits "--point passes on the ratio" 0 'Gate: pass' \
	base/run-1.csv curr/run-1.csv --fail-if 'softirq.time>+10%' --point

synth blind --runs 3 rundelay=200:50000
synth quota --runs 3 --noise 0.03 rundelay=200:50000 throttle=5:9000000
synth free --runs 3 rundelay=200:50000 throttle=0:1
exits "a category that nobody measured never passes" 3 'neither side' base curr --fail-if 'rwsem.time>+10%'
exits "nor one that a side lacks" 3 'not measured in every current run' base blind --fail-if 'softirq.time>+10%'
exits "nor any.time then" 3 'Gate: inconclusive' base blind --fail-if 'any.time>9x' --point
exits "nor stolen time of unlike parts" 3 'cannot be compared' base blind --fail-if 'stolen.time>+10%'
exits "a rise from nothing fails" 1 'throttle.time new' free quota --fail-if 'throttle.time>+10%'
exits "a fall to nothing passes" 0 'pass: throttle.p99' quota free --fail-if 'throttle.p99>+10%'
refuses "a misspelt category is an error" "no metric 'sofirq.time'" \
	"$IFSTOOL" diff base curr --fail-if 'sofirq.time>+10%'
refuses "so is a misspelt measure" "no metric 'any.p98'" "$IFSTOOL" diff base curr --fail-if 'any.p98>+10%'
refuses "a rule that the shell ate" 'in quotes' "$IFSTOOL" diff base curr --fail-if softirq.time
refuses "a limit without a unit" 'such as \+10%' "$IFSTOOL" diff base curr --fail-if 'softirq.time>10'

cp -r curr cut && truncate -s -3 cut/run-4.csv
exits "a cut capture never passes" 3 'not proof: cut/run-4.csv was cut short.*Gate: inconclusive' base cut --fail-if 'softirq.time>+10%'
exits "but can still fail" 1 'Gate: regression' cut base --fail-if 'softirq.time>+10%'
synth failed --runs 3 rundelay=200:50000 --meta command=false --meta exit_status=1
exits "a failed command never passes" 3 'command that failed' blind failed --fail-if 'rundelay.time>+10%'
synth unended --runs 3 rundelay=200:50000 --meta command=true
exits "nor a run cut between two samples" 3 'cut short' blind unended --fail-if 'rundelay.time>+10%'

sed s/:target:/:host:/ base/run-1.csv >host.csv
exits "nor the host's share against the cgroup's" 3 'different parts' base host.csv --fail-if 'intp.cpu>+10%' --point

synth coarse --runs 3 --per-doubling 1 rundelay=200:50000
exits "the same events in wider buckets do not fail" 3 'rundelay.p99 ~ .*do not line up' \
	blind coarse --fail-if 'rundelay.p99>+10%'
exits "nor do their point values" 3 'do not line up' blind coarse --fail-if 'rundelay.p99>+10%' --point
exits "a limit beyond both buckets is decided" 0 'Gate: pass' blind coarse --fail-if 'rundelay.p99>2x'

cp -r curr mixed && gzip mixed/run-1.csv && mv mixed/run-2.csv mixed/RUN-2.CSV
cp base/run-3.csv mixed/run-11.csv && touch mixed/{notes.txt,.hidden.csv,run-12.csv.part}
exits "a folder's other files are passed over" 0 'mixed, 11 runs.*in other runs: 6.12.1' base mixed

synth many.csv --cgroups 3 rundelay=200:50000
mkdir empty
refuses "many cgroups from a pipe need -G" 'several cgroups .*-G' "$IFSTOOL" diff many.csv <(cat many.csv)
exits "-G chooses one" 0 'rundelay.time 20.0 ms/s' many.csv many.csv -G /shop/checkout/2
refuses "a wrong -G lists them" "it has 'shop/checkout/1' and others" "$IFSTOOL" diff many.csv many.csv -G x
refuses "an empty folder" 'empty: no .csv' "$IFSTOOL" diff base empty
refuses "a missing path" 'absent: No such file' "$IFSTOOL" diff base absent
refuses "one side alone" 'nothing to compare' "$IFSTOOL" diff -b base
refuses "a glob instead of a folder" 'name their folder' "$IFSTOOL" diff base/*.csv
refuses "no CPU time" 'no CPU time' "$IFSTOOL" diff blind blind --per cpu-second
refuses "--only that matches nothing" 'matches no metric' "$IFSTOOL" diff base curr --only x

synth odd.csv $'rundelay=200:50000:/a|b<img src=x>\e[2J'
run "$IFSTOOL" diff odd.csv odd.csv --markdown
like "names stay text in Markdown" "$out" 'a\\\|b\\<img src=x\\>\\\\x1b'
run "$IFSTOOL" diff odd.csv odd.csv
unlike "and on a terminal" "$out" $'\e'

samples=$IFS_SHARED/samples/openeuler/captures
if [ -d "$samples" ]; then
	run "$IFSTOOL" diff "$samples"/pair_{baseline,current}.csv --json
	is "openEuler's pair gives its 18 expected ratios" "$(jq --slurpfile truth "$samples/pair.expected.json" '
		(.metrics | map({(.name): .ratio}) | add) as $got |
		[$truth[0].current_over_baseline_per_second | to_entries[] |
			$got[.key + ".time"] - .value.ns, $got[.key + ".events"] - .value.events |
			select(fabs < 1e-4)] | length' <<<"$out")" 18
	exits "its locks' own edges do not stop a gate" 0 'pass: stolen.p99' \
		"$samples"/pair_{baseline,current}.csv --fail-if 'any.p99>+10%' --point
else
	skip "openEuler's pair" "no samples in \$IFS_SHARED"
fi
finish
