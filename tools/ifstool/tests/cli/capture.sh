#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Reading captures: right numbers from odd ones, clear errors from bad ones.
# shellcheck disable=SC2016 # the dollars in single quotes are for jq and sed

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

OURS=$FIXTURES/capture-format1.csv
THEIRS=$FIXTURES/capture-openeuler.csv
HEADER=timestamp,cgroup_id,category,metric_type,value
cd "$TMP" || exit

# ask FILTER FILE: about the first cgroup; $irq is its hardirq.
ask() {
	"$IFSTOOL" summary --json "$2" 2>warnings |
		jq -r ".cgroups as \$all | \$all[0] | .categories.hardirq as \$irq | [$1] | join(\" \")"
}

# series STAMP/TOTAL/COUNT...: a capture of hardirq in openEuler's layout.
series() {
	local sample stamp total count

	echo $HEADER
	for sample; do
		IFS=/ read -r stamp total count <<<"$sample"
		echo "$stamp,a,hardirq,total_time_ns,$total"
		echo "$stamp,a,hardirq,\"bucket_[64 ns, 128 ns)\",$count"
	done
}

# gives NAME EXPECTED SAMPLE...: samples, seconds, resets, ns and events.
gives() {
	series "${@:3}" >s.csv
	is "$1" "$(ask '.samples, .duration_s, .resets, $irq.total_ns, $irq.events' s.csv)" "$2"
}

# same NAME FILE COMMAND...: FILE means the same after COMMAND.
same() {
	"${@:3}" <"$2" >variant.csv
	run "$IFSTOOL" summary --json variant.csv
	is "$1" "$status $out" "0 $("$IFSTOOL" summary --json "$2")"
}

# bad NAME REGEX FILE COMMAND...: FILE is refused after COMMAND.
bad() {
	"${@:4}" <"$3" >bad.csv
	refuses "$1" "^ifstool: bad.csv: $2" "$IFSTOOL" summary bad.csv
}

is "format 1" "$(ask '.samples, .duration_s, .stolen_ns, .series.intp.cpu,
	(.categories.rundelay | .events, .ns_per_s, .p50_ns, .p99_ns, .max_ns)' "$OURS")" \
	"2 2 3240000 49.5 200 1620000 1280 1280 3145728"
is "what was not measured is not zero" \
	"$(ask '.categories | (.steal.events, .smt | type)' "$OURS")" "null null"
run "$IFSTOOL" summary "$OURS"
like "the table" "$out" 'rundelay \* +3.24 ms +1.62 ms +200 +<=1.28 us +<=1.28 us +<=3.15 ms'
refuses "an unknown cgroup" "it has 'shop/web'" "$IFSTOOL" summary -G web "$OURS"

is "midnight, and a bucket that appears late" \
	"$(ask '.duration_s, $irq.total_ns, $irq.events, $irq.max_ns' "$THEIRS")" \
	"2 35300000 207 8388608"
gives "a reset counts from 0" "3 2 1 130 13" 10:00:00/900/90 10:00:01/1000/100 10:00:02/30/3
gives "a count passes 2^31" "2 1 0 100 10" 10:00:00/100/2147483643 10:00:01/200/-2147483643
gives "a count passes 2^32" "2 1 0 100 10" 10:00:00/100/-5 10:00:01/200/5
gives "a lagging second is not midnight" "3 0.02 0 2 2" \
	10:00:19.99/1/1 10:00:19.00/2/2 10:00:20.01/3/3
gives "repeated stamps" "3 1 0 2 2" 10:00:00/1/1 10:00:00/2/2 10:00:01/3/3
gives "over a day" "5 115200 0 4 4" 08:00:00/1/1 16:00:00/2/2 00:00:00/3/3 08:00:00/4/4 16:00:00/5/5
gives "summer time ends" "4 2 0 3 3" 02:59:58/1/1 02:59:59/2/2 02:00:00/3/3 02:00:01/4/4
like "and is warned of" "$(<warnings)" "line 6: .*clock was set back"

sed s/softirq/lock_wait2/ "$THEIRS" >s.csv
is "a new category" "$(ask '.categories | .lock_wait2.events, .hardirq.events' s.csv)" "20 207"
series 10:00:00/1/0 10:00:01/2/5 | sed 's/64 ns, 128/0 ns, 0/; $ { p; s/5$/2/ }' >s.csv
is "two buckets of 0 ns add up" "$(ask .categories.hardirq.events s.csv)" 7
sed s/3f2a/other/ "$THEIRS" | cat "$THEIRS" - >s.csv
is "two cgroups in one file" "$(ask '$all[] | .cgroup, .stolen_ns' s.csv)" \
	"docker/3f2a 35400000 docker/other 35400000"
sed 14s/steal/steel/ "$OURS" >s.csv
run "$IFSTOOL" summary s.csv
like "a category that comes or goes is warned of" "$err" "line 10: .*only some samples"

run "$IFSTOOL" summary <(sed 12d "$OURS")
like "a deleted bucket is warned of" "$err" "line 10: .*deleted"

for bytes in 3 6 20 57 61 140; do
	head -c -$bytes "$THEIRS" >s.csv
	run "$IFSTOOL" summary --json s.csv
	like "cut by $bytes bytes: the last sample goes" "$status $out $err" \
		'^3 .*"samples":2,.*"stolen_ns":"200000".*"cut":true.*cut short'
done
head -c -9 "$THEIRS" | cat - <(head -c 300000 /dev/zero) >s.csv
is "a tail of zeroed blocks" "$(ask .samples s.csv)" 2
gzip <"$THEIRS" | head -c -12 >s.csv.gz
run "$IFSTOOL" summary s.csv.gz
like "a cut gzip stream" "$status $err" '^3 .*cut short'

# recsv DELIMITER QUOTING EXPRESSION: rewrites each row r with Python's csv.
recsv() {
	python3 -c "
import csv, sys
out = csv.writer(sys.stdout, delimiter='$1', quoting=csv.QUOTE_$2)
out.writerows($3 for r in csv.reader(sys.stdin))"
}

for file in "$OURS" "$THEIRS"; do
	kind=${file##*-}
	same "$kind: gzip" "$file" gzip
	same "$kind: semicolons" "$file" recsv ';' MINIMAL r
	same "$kind: tabs, all quoted" "$file" recsv '\t' ALL r
	same "$kind: commas replaced" "$file" tr , ';'
	same "$kind: columns reversed and added" "$file" recsv , MINIMAL \
		"r[::-1] + ['note' if r[0] == 'timestamp' else 'a\nb', '']"
	same "$kind: spaces" "$file" recsv , MINIMAL "[' %s\u00a0' % c for c in r]"
	same "$kind: upper case" "$file" recsv , MINIMAL \
		"[c if i == 1 or '=' in c else c.upper() for i, c in enumerate(r)]"
	same "$kind: thousands" "$file" recsv , MINIMAL \
		"r[:4] + [format(int(r[4]), ',') if r[4].isdigit() else r[4]]"
	same "$kind: CR LF and a byte-order mark" "$file" sed '1s/^/\xef\xbb\xbf/; s/$/\r/'
	same "$kind: CR" "$file" tr '\n' '\r'
	same "$kind: no last newline" "$file" head -c -1
	same "$kind: a title and blank rows" "$file" sed '1s/^/"Run 7,,\n\n/; 4s/$/\n,,,,\n/; $s/$/\n/'
	same "$kind: unknown rows" "$file" sed -E '3 { p; s/^([^,]*,[^,]*),.*/\1,later,thing,x/ }'
done
same "a re-spelled date" "$OURS" sed -E 's|^2026-12-25T(.{8})[^,]*|12/25/2026 \1 AM|'
same "our stamps may lose their seconds" "$OURS" sed -E 's|^2026-12-25T(.{5})[^,]*|25.12.2026 \1|'
same "a twelve-hour clock" "$THEIRS" sed -E 's/^23(.{6})/11\1 PM/; s/^00(.{6})/12\1 AM/'
is "standard input" "$(ask .samples - <"$THEIRS")" 3

refuses "a missing file" "absent.csv: No such file" "$IFSTOOL" summary absent.csv
refuses "a folder" "Is a directory" "$IFSTOOL" summary .
bad "an empty file" "the file is empty" /dev/null cat
bad "a header alone" "the capture has no samples" "$OURS" head -n 1
bad "junk" "line 1: not a capture" /dev/null seq 1000
bad "a missing column" "line 1: .*no column 'cgroup_id'" "$OURS" cut -d, -f1,3-
bad "UTF-16" "line 1: .*UTF-16" "$OURS" iconv -f UTF-8 -t UTF-16
bad "a word for a number" "line 7: the value 'n/a'" "$THEIRS" sed '7s/[0-9]*$/n\/a/'
bad "lost digits" "line 2: .*lost digits" "$THEIRS" sed 2s/21782348764/2.17823E+10/
bad "lost seconds" "line 2: .*lost its seconds" "$THEIRS" sed -E 's/^(..:..):../\1/'
bad "lost quotes" "line 4: .*more cells" "$THEIRS" tr -d '"'
bad "an open quote" "line 14: .*quote" "$THEIRS" sed '14s/)"/)/; $s/$/\nx/'
bad "sorted by category" "line [0-9]+: .*sorted" "$THEIRS" \
	bash -c 'read -r h; echo $h; sort -st, -k3,3'
bad "sorted newest first" ".*newest to oldest" /dev/null series 10:00:02/3/3 10:00:01/2/2 10:00:00/1/1
bad "a deleted closing row" "line 9: .*no closing" "$OURS" sed 9d
bad "two runs joined" "line 22: .*second capture" "$OURS" cat - "$OURS"
bad "a later format" "line 2: .*format 2" "$OURS" sed 2s/1$/2/

# capped NAME REGEX AWK: the rows that AWK prints without end are refused.
capped() {
	refuses "$1" "$2" bash -c 'ulimit -v 400000
		awk "BEGIN { print \"$1\"; for (i = 1;; i++) $2 }" 2>/dev/null |
			"$0" summary -' "$IFSTOOL" $HEADER "$3"
}

capped "an endless line" "line 2: .*limit of 64 KiB" 'printf "%999d", i'
capped "endless cgroups" "limit is 50000 cgroups" 'print "1:00:00,c" i ",smt,total_time_ns,1"'
capped "endless categories" "limit of 24 categories" 'print "1:00:00,a,c" i ",total_time_ns,1"'
capped "endless buckets" "limit is 512 buckets" 'print "1:00:00,a,smt,bucket_[" i " ns .... ),1"'
capped "endless counters" "limit is 16384 counters" 'print "1:00:00,a,x,counter_" i ",1"'
capped "endless meta rows" "limit is 1024 meta" 'print "1:00:00,a,meta,k" i "=v,1"'

slowly() {
	series 10:00:00/1/1
	sleep 0.4
	series 10:00:01/2/2
}
export -f slowly series
export HEADER
like "progress on a terminal" \
	"$(SHELL=bash script -qec "slowly | $IFSTOOL summary -" /dev/null)" "lines of -"

finish
