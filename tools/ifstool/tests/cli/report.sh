#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ifstool report: its numbers, its formats, and what it refuses.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/report.sh
. "$TESTS_DIR/helpers/report.sh"

report() {
	"$IFSTOOL" report "$@"
}

synth one.csv --seconds 20 --cpus 1 --meta kernel=6.12.1 hardirq=1000:2000:eth0 \
	rundelay=100:10000 rundelay=50:4000000:/batch/etl:12-15
synth two.csv --seconds 10 hardirq=250:2000:eth0 rundelay=100:10000

run report -b one.csv
is "the default output is report.html, and stdout stays empty" "$status $(ls ./*.html)$out" "0 ./report.html"
text=$(prose report.html)
like "it names the cgroup, then gives the headline" "$text" '^ shop/checkout .* 660 ms stolen in 20.0 s: 33.0 ms/s'
like "the culprit" "$text" 'largest part is rundelay, at 94%. Its main culprit is batch/etl, with 97%'
like "the peak, past midnight" "$text" 'peaked at 203 ms/s, near 00:00:02 UTC'
like "what was not measured" "$text" 'left out: spinlock, throttle, softirq\.'
like "the table" "$text" 'hardirq 40.0 ms 2.00 ms/s 20k 1k/s ≤ 2.05 us ≤ 2.05 us ≤ 2.05 us'
like "intp's metrics and the set-up" "$text" 'intp.cpu % 25 .* kernel 6.12.1'
check "it declares UTF-8" grep -q '<meta charset="utf-8">' report.html
is "culprits over time" "$(chart report.html 'series("rundelay").sides[0].culprits |
	map([.name, (.mean | unpack[11:16] | map(. / 1e6))])')" \
	'[["batch/etl",[0,200,200,200,0]],["unknown",[1,1,1,1,1]]]'
is "the heatmap" "$(chart report.html 'series("rundelay").sides[0].rows[-1] | [.lo, .hi, .cells]')" \
	'[3670016,4194304,"z12 50 50 50 z5"]'
is "interrupts over time" "$(chart report.html 'series("interrupts").sides[0].mean | unpack | unique')" '[1000]'
check "- is stdin and stdout" cmp <(report -b - -o - <one.csv 2>/dev/null | sed 's/· - ·/· one.csv ·/') report.html

run report one.csv --from 12 --to 15 -o part.html
like "--from and --to" "$(prose part.html)" '00:00:02 UTC batch/etl took 99% .* 609 ms stolen in 3.00 s'

run report -b one.csv -c two.csv -o pair.html
like "two captures compare per second, and claim no proof" "$(prose pair.html)" \
	'Stolen time is 95% lower .* not proof.* hardirq base 40.0 ms 2.00 ms/s -75%'
is "the difference is per second, over the time that both cover" \
	"$(chart pair.html 'series("hardirq").difference.rows[0].cells | unpack | [length, unique]')" '[10,[-750]]'

synth before --runs 5 --noise 0.05 softirq=1000:5000
synth after --runs 5 --noise 0.05 softirq=1000:10000 --seed 2
run report before after --fail-if 'softirq.time>+10%' -o runs.html
like "folders of runs open with the gate's verdict" "$status$(prose runs.html)" \
	'^1 base .* 5 runs.* Gate: regression Stolen time rose by'
is "each run is a dot, in two rows" "$(grep -o '<circle' runs.html | wc -l)" 20

synth many.csv --cgroups 30 --cgroup pods rundelay=100:10000
synth parent.csv --cgroup pods rundelay=46500:10000
{ cat many.csv && tail -n +3 parent.csv; } | sed 1d | sort -s -t, -k1,1 | cat <(head -n 1 many.csv) - >tree.csv
run report tree.csv -o many.html
like "many cgroups are ranked, and a parent after its children" "$(prose many.html)" \
	'Of 31 cgroups, pods/30 lost most .* pods/30 quiet 120 ms pods/29 quiet 116 ms .* pods/1 quiet 4.00 ms pods mostly the sum of its children 1.86 s'
is "all get charts, and the worst heatmaps" "$(chart many.html '[.subjects[].detailed] | [length, (map(values) | length)]')" '[31,8]'
run report tree.csv -G pods/2 -o many.html
like "-G gives any other" "$(prose many.html)" '^ pods/2 .* 2.00 ms/s'

refuses "many cgroups from a pipe need -G" 'choose one with -G' report <(cat tree.csv) -o many.html

synth long.csv --seconds 5000 hardirq=1000:2000 hardirq=1:500000000::3333-3334
run report long.csv -o long.html
is "a one-sample spike keeps its height and its bucket" "$(chart long.html 'series("hardirq").sides[0] |
	[(.peak | unpack | max), (.rows[-1].cells | unpack | add), (.mean | unpack | length < 1200)]')" \
	'[502000000,1,true]'
# Ten categories of sixty busy buckets on both sides.
awk 'BEGIN { print "timestamp,cgroup_id,category,metric_type,value"
	for (t = 0; t < 600; t++) for (c = 0; c < 10; c++) {
		head = sprintf("10:%02d:%02d,a,kind%d,", t / 60, t % 60, c)
		print head "total_time_ns," t
		for (b = 1; b <= 60; b++)
			printf "%s\"bucket_[%d ns, %d ns)\",%d\n", head, 256 * 1.25 ^ b, 256 * 1.25 ^ (b + 1), t * 1001
	} }' >dense.csv
run report dense.csv dense.csv -o dense.html
between "a dense pair stays under 2 MB" "$(stat -c %s dense.html)" 500000 2000000
is "and keeps every event" "$(chart dense.html '[series("kind9").sides[1].rows[].cells | unpack[]] | add')" \
	$((599 * 1001 * 60))

cp one.csv kept.csv && ln one.csv link.html && echo earlier >old.html
head -n 1 one.csv >header.csv
head -n 20 two.csv | sed '$s/,[0-9]*$/,many/' | cat - two.csv >text.csv
head -n 7 two.csv | cat - <(grep -m 1 monotonic two.csv) | grep -v blame >single.csv
echo 'name,age' >other.csv
: >empty.csv
refuses "the input as output" 'overwrite' report -b one.csv -o one.csv
refuses "the input under another name" 'overwrite this input' report -b one.csv -o link.html
refuses "another capture as output" 'overwrite a capture' report -b two.csv -o one.csv
check "the capture is intact" cmp one.csv kept.csv
refuses "an unwritable output, before reading" 'cannot write none/r.html' report -b absent.csv -o none/r.html
refuses "a full disk" 'No space left' report -b one.csv -o /dev/full
refuses "no input" 'no input' report
refuses "a missing file" 'absent.csv: No such file' report -b absent.csv -o old.html
refuses "an empty file" 'empty.csv' report -b empty.csv -o old.html
refuses "a header alone" 'header.csv.*no .*sample' report -b header.csv -o old.html
refuses "other columns" 'other.csv.*expected the header' report -b other.csv -o old.html
refuses "text for a number" 'text.csv.*20' report -b text.csv -o old.html
refuses "one sample" 'single.csv: covers no time' report -b single.csv -o old.html
refuses "a span past the end" 'between --from and --to' report -b one.csv --from 1h -o new.html
is "a failure leaves an earlier report, and makes none" "$(cat old.html new.html 2>/dev/null)" earlier
# capped AWK_STATEMENT: endless rows from a pipe, in 256 MiB of address space.
capped() {
	awk "BEGIN { print \"$(<header.csv)\"; for (i = 1; ; i++) $1 }" |
		(ulimit -v 262144 && timeout 60 "$IFSTOOL" report -b - -G a -o new.html)
}
refuses "an endless line" 'line 2' capped 'printf "%01000d", 0'
refuses "endless buckets" 'limit|too many|more than' \
	capped 'printf "10:00:00,a,hardirq,\"bucket_[%d ns, %d ns)\",1\n", i, i + 1'
refuses "endless cgroups" 'limit|too many|more than' capped 'printf "10:00:00,%d,hardirq,total_time_ns,1\n", i'
like "a terminal shows progress" "$(script -qc "$IFSTOOL report before -o runs.html" /dev/null)" 'run 5 of 5'

head -c -30 one.csv >cut.csv
run report cut.csv -o cut.html
like "a cut tail is salvaged, and marked" "$status$(prose cut.html)" '^3.* in 19.0 s.*cut.csv was cut short'

# shellcheck disable=SC2016 # it must stay text
name='<img src=x onerror=alert(1)></script>"'\''`touch ran`\@a&#x;'
synth "<b>.csv" --cgroup "$name" "<SCRIPT SRC=X.JS>=5:1000" "rundelay=5:1000:'${name:26}" --meta "kernel=$name"
run report "<b>.csv" -o names.html
is "markup in names is escaped" "$status $(grep -cE '<img|<SCRIPT|<b>\.csv' names.html)" "0 0"

if command -v gnuplot >/dev/null; then
	run report "<b>.csv" -o names.svg
	is "names stay text in an SVG, and run nothing" "$(python3 -c 'import sys, xml.etree.ElementTree as tree
print(sys.argv[1] in "".join(tree.parse("names.svg").getroot().itertext()))' "${name%&*}")$(ls ran 2>/dev/null)" True
	for format in svg png pdf gp; do
		run report one.csv two.csv -o pair.$format
		is "$format: gnuplot has no complaint" "$status $(wc -l <<<"$err")" "0 1"
	done
	is "each has its format" "$(head -qc 4 pair.svg pair.png pair.pdf | tr -cd '[:print:]')" '<?xmPNG%PDF'
	like "the picture has every figure" "$(grep -o '>[^<]*</t' pair.svg)" \
		'95% lower.*stolen time per second.*tail.*by length.*difference.*who took it.*batch/etl.*intp.cpu'
	check "the script draws the same picture" cmp <(gnuplot pair.gp) pair.svg
else
	skip "pictures" "gnuplot is not installed"
fi
refuses "no gnuplot" 'install gnuplot' env PATH=/nonexistent "$IFSTOOL" report one.csv -o r.png

samples=$IFS_SHARED/samples/openeuler/captures
for name in midnight new_bucket reset subsecond plain_1s; do
	if [ ! -d "$samples" ]; then
		skip "openEuler's $name.csv" "no samples in \$IFS_SHARED"
		continue
	fi
	run report "$samples/$name.csv" -o old.html
	is "openEuler's $name.csv: exact totals and events" \
		"$(sed -nE 's/.*>([a-z]+)<\/td><td title="([0-9]+) ns".*title="([0-9]+) events".*/\1 \2 \3/p' old.html |
			grep -v ^stolen | sort)" \
		"$(jq -r '.categories | to_entries[] | "\(.key) \(.value.total_ns_delta) \(.value.event_count_delta)"' \
			"$samples/$name.expected.json" | sort)"
	[ $name != reset ] || like "the reset is marked" "$(prose old.html)" 'reset 1 time'
done
finish
