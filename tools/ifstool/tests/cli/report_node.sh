#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What report and diff say of many cgroups, and that a report agrees with explain.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/report.sh
. "$TESTS_DIR/helpers/report.sh"

# outputs ARGUMENT...: leaves page.html, its words in $page, and the picture's in $picture.
outputs() {
	"$IFSTOOL" report "$@" -o page.gp 2>/dev/null
	run "$IFSTOOL" report "$@" -o page.html
	page=$(prose page.html | sed "s/&#39;/'/g")
	picture=$(sed -n 's/^set label "\(.*\)" at .*/\1/p' page.gp | sed "s/\\\\0047/'/g" | tr '\n' ' ')
}

both_say() {
	like "$1" "$page" "$2"
	like "  so does the picture" "$picture" "$2"
}

# widths [PATTERN]: the length of the bar on each line that matches, in percent.
widths() {
	grep -e "${1:-^<li><a}" page.html |
		perl -ne 'my $sum = 0; $sum += $_ for /width:([\d.]+)%/g; printf "%.0f\n", $sum' | xargs
}

synth job.csv --seconds 60 --life job=30-31 db@rundelay=100:4000000 job@rundelay=100:4500000
outputs job.csv
both_say "a short job's high rate does not lead" 'Of 2 cgroups, db lost most'
like "each has its time" "$page" 'db neighbour \(uncertain\) 24.0 s job .* 450 ms'

synth idle.csv a@rundelay=0:1000 b@rundelay=0:1000
outputs idle.csv
both_say "where nothing was lost, nobody lost most" 'Of 2 cgroups, none lost any time'

synth scales.csv big{1..9}@rundelay=100:5000000 half@rundelay=100:2500000 tiny{1..3}@rundelay=5:1000
outputs scales.csv
is "all bars have one scale" "$(widths)" "100 100 100 100 100 100 100 100 100 50 0 0 0"

synth ends.csv --seconds 40 --life rundelay=0-10 rundelay=100:1000000 softirq=100:750000
outputs ends.csv
is "a category that ends early has the share of its time" "$(widths 'class="bar"')" 100
both_say "and so does the largest" 'largest part is softirq, at 75%'
both_say "the reader's warning is shown" 'a category is in only some samples'
is "and printed once" "$(grep -c 'only some samples' <<<"$err")" 1

synth unknown.csv rundelay=100:970000 rundelay=100:30000:/innocent
synth calm.csv rundelay=100:97000 rundelay=100:3000:/innocent
outputs unknown.csv
both_say "time that is mostly unknown is called so" 'who held the CPU for most .* Who took 97% of it is unknown'
is "and no sentence names the bystander" "$(grep -c 'main culprit\|innocent took' <<<"$page")" 0
run "$IFSTOOL" diff calm.csv unknown.csv
like "nor has it in a diff" "$(tr '\n' ' ' <<<"$out")" '\(10.0x\). Who took 97% of it now is unknown'

synth two.csv --cgroup web throttle=10:10000000 rundelay=100:950000:/batch
synth_node node.csv
for choice in "two.csv -G web" "unknown.csv" "idle.csv -G a" "node.csv -G shop/web-1/app --from 35 --to 55"; do
	read -ra arguments <<<"$choice"
	outputs "${arguments[@]}"
	missing=0
	while read -r words; do
		[[ $page == *"$words"* && $picture == *"$words"* ]] || missing=$((missing + 1))
	done < <("$IFSTOOL" explain --json "${arguments[@]}" |
		jq -r '.headline, "Verdict: " + .verdict, .advice[0]' || echo explain failed)
	is "$choice: the headline, verdict and advice are explain's" $missing 0
done
outputs two.csv
both_say "a second cause is named" 'its CPU quota took 51% .* and batch took 49%'

outputs node.csv
both_say "containers go by their names, and a job that waits for itself does not lead" \
	'Of 18 cgroups, shop/web-1/app lost most to others or to limits jobs/etl-7/main took 77%'
is "culprits are rolled up by pod and service" \
	"$(chart page.html '[.subjects[0].series[] | select(.total).sides[0].culprits[] |
		[.name, (.mean | unpack | add / 1e9)]]')" '[["jobs/etl-7",10],["system.slice/backup.service",3]]'
is "a pod's containers speak for it" "$(chart page.html '[.subjects[] |
	select(.workload // "" | test("shop|kube")) | .title + " " + .workload]')" \
	'["shop/web-1/app shop/web-1","shop/web-1/proxy shop/web-1"]'
like "the last cgroup has a verdict too" "$page" 'quiet: misc/1 lost 1.00 ms'

steady=({s0,s1,s2}@rundelay=100:2000000)
synth base.csv "${steady[@]}" web@rundelay=100:10000 old@rundelay=100:2500000
synth current.csv "${steady[@]}" web@rundelay=100:1000000 new@rundelay=100:2400000
outputs base.csv current.csv
changes='Of 6 cgroups, web changed most.*from 1.00 ms/s to 100 ms/s.*Noise moved .* old loses 250 ms/s less, and new 240 ms/s more.*New: new \(240 ms/s\).*Gone: old \(250 ms/s\)'
both_say "a comparison ranks by change, and lists what came and went" "$changes"
run "$IFSTOOL" diff base.csv current.csv
like "so does diff" "$status $(tr '\n' ' ' <<<"$out")" "^0 $changes.* web +1.00 ms/s +100 ms/s +100x"
run "$IFSTOOL" diff base.csv current.csv --json
is "and its JSON" "$(jq -c '[.moved, (.cgroups | map(.cgroup + ":" + .state) | .[0], .[-2:]), .cgroups[0].ratio]' <<<"$out")" \
	'[{"from":"old","to":"new"},"web:both",["old:gone","new:new"],100]'
refuses "a gate needs one cgroup" 'several cgroups .*-G' "$IFSTOOL" diff base.csv current.csv --fail-if 'any.time>2x'

synth here.csv "${steady[@]}" a@rundelay=100:3000000 b@rundelay=100:100000
synth there.csv "${steady[@]}" a@rundelay=100:100000 b@rundelay=100:2900000
synth worse.csv "${steady[@]}" a@rundelay=100:2900000 b@rundelay=100:2900000
outputs here.csv there.csv
both_say "noise that only moved is called so" 'Of 5 cgroups, the loss only moved, from a to b'
outputs here.csv worse.csv
is "control: a plain rise is not" "$(grep -c 'b changed most' <<<"$page") $(grep -ci moved <<<"$page")" "1 0"
outputs here.csv here.csv
both_say "control: nor is no change" 'none that is on both sides changed much'
synth child.csv p/a@rundelay=100:1000000 q@rundelay=100:1000000
synth parent.csv --parent p p/a@rundelay=100:1000000 q@rundelay=100:1000000
outputs child.csv parent.csv
like "a parent that only one side has is not new loss" "$page" 'changed much All together went from 200 ms/s to 200 ms/s'
run "$IFSTOOL" diff job.csv idle.csv --json
is "sides with no cgroup in common" "$status $(jq -r .headline <<<"$out")" "0 Of 4 cgroups, none is on both sides"

# diff_says NAME REGEX ARGUMENT...
diff_says() {
	run "$IFSTOOL" diff "${@:3}"
	like "$1" "$status $(tr -s '\n ' ' ' <<<"$out")" "^0 .*$2"
}

synth a.csv big@rundelay=100:10000000 web@rundelay=100:10000
synth b.csv big@rundelay=100:10800000 web@rundelay=100:700000
diff_says "a busy cgroup's drift does not hide a change" 'web changed most' a.csv b.csv
diff_says "the first one's figures say what was not measured" 'web: Stolen time .* Not measured, and so left out' a.csv b.csv
diff_says "--per does not hide that change" 'web changed most .* ranking is per second' a.csv b.csv --per run
synth b.csv big@rundelay=100:10000000 big@softirq=100:1000000 web@rundelay=100:10000 web@softirq=1:1
diff_says "sides that measured other parts" 'cannot be compared' a.csv b.csv
synth a.csv a@rundelay=100:1000000 b@rundelay=100:100000 s{1..8}@rundelay=100:100000
synth b.csv a@rundelay=100:100000 b@rundelay=100:1000000 s{1..8}@rundelay=100:900000
diff_says "a swap within a general rise has not only moved" 'cgroups, [ab] changed most' a.csv b.csv
synth a.csv p@rundelay=100:100000 p/{a,b}@rundelay=100:5000000
synth b.csv p@rundelay=100:2100000 p/{a,b}@rundelay=100:4900000
diff_says "a parent's change is its own" 'p changed most .* without its children, went from 10.0 ms/s to 210 ms/s' a.csv b.csv

id=0123456789abcdef0123456789abcdef
for run in 1:a:1000000 2:b:1000000 3:c:3000000; do
	IFS=: read -r n letter ns <<<"$run"
	pod=kubepods/pod${id/0/$letter} container=$letter${id#0}$id
	synth "restart$n.csv" --parent "$pod" --meta "container:$pod/$container=shop/web-0/app" \
		"$pod/$container@rundelay=100:$ns" db@rundelay=100:1000000
done
diff_says "a restarted container is the same one" '3 cgroups, none .* changed much All together went from 200 ms/s to 200' restart{1,2}.csv
diff_says "and its change is seen" 'shop/web-0/app changed most .* 100 ms/s to 300 ms/s' restart{1,3}.csv

synth same1 --runs 4 --cgroups 40 --noise 0.2 rundelay=100:10000
synth same2 --runs 4 --cgroups 40 --noise 0.2 rundelay=100:10000 --seed 2
synth doubled --runs 4 --noise 0.01 {a,b}@rundelay=100:100000 c@rundelay=100:200000
synth single --runs 4 --noise 0.01 {a,b,c}@rundelay=100:100000 --seed 2
outputs same1 same2
is "control: the luckiest of 40 is not marked as proof" \
	"$(grep -cE 'class="(note|headline) (better|worse)">(Of|[-+0-9])' page.html) $(grep -c 'may be the noise' <<<"$page")" "0 1"
outputs single doubled
is "but a real change is" "$(grep -cE 'class="(note|headline) worse">(Of|[-+0-9])' page.html)" 2

synth runs --runs 3 --seconds 10 --life late=8-10 late@rundelay=100:1000000 web@rundelay=100:1000000
outputs runs
# shellcheck disable=SC2016 # jq's variable
is "a cgroup keeps its place in each run" "$(chart page.html '.subjects[1] | .timelines[0] as $time |
	[.series[] | select(.total).sides[0].mean | unpack | to_entries[] | select(.value) |
		($time.to | unpack)[.key] + $time.origin]')" '[9,10,19,20,29,30]'
diff_says "and counts for the time that it lived" 'All together went from 120 ms/s to 120 ms/s' runs runs

synth a.csv --seconds 10 --life job=0-1 {job,web}@rundelay=100:1000000
synth b.csv --seconds 10 {job,web}@rundelay=100:1000000
diff_says "one that only lived longer" 'changed much, but together they lose more' a.csv b.csv

synth locks.csv {a,b}@mutex=100:1000000
outputs locks.csv
like "cgroups with no part of lost time" "$status $page" '^0 .* stolen time was not measured .* b waited 400 ms for kernel locks'
synth a.csv a@rundelay=100:1000000 b@hardirq=100:1000
awk -F, -v OFS=, '$2 == "b" && /total_time_ns/ && ++n == 4 { $5 = 0 } 1' a.csv >b.csv
diff_says "the notes on every cgroup are given" 'counters of b were reset' a.csv b.csv
outputs a.csv
like "the key has every cgroup's colours" "$page" 'rundelay hardirq A parent'

synth before --runs 4 --noise 0.02 softirq=1000:5000
synth after --runs 4 --noise 0.02 softirq=1000:10000
synth failed --runs 4 --noise 0.02 softirq=1000:10000 --meta exit_status=1
for side in after:1 failed:0; do
	outputs before "${side%:*}"
	is "${side%:*}: only sound runs are marked as proof" "$(grep -cm1 'change clear' page.html) $(
		"$IFSTOOL" diff before "${side%:*}" | grep -cm1 ' \*$')" "${side#*:} ${side#*:}"
done

big_node 500 24 | gzip -1 >big.csv.gz
run "$IFSTOOL" report big.csv.gz -o big.html
between "500 busy cgroups over an hour stay under 5 MB" "$(stat -c %s big.html)" 2000000 5000000
is "and each can be opened, and has its culprits" "$(grep -c '^<article' big.html) $(chart big.html \
	'[.subjects[].series[] | select(.total).sides[0].culprits | length] | min')" "500 8"
finish
