#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The history of a mock host whose every loss is known, through each command.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/night.sh
. "$TESTS_DIR/helpers/night.sh"

cd "$TMP" || exit
PATH=${IFSTOOL%/*}:$PATH

umask 022
run night 0 record --history fine -d 200
is "record ends in good order" "$status" 0
is "the folder and its files are private" "$(stat -c %a fine fine/* | sort -u | xargs)" "600 700"
night 0 record --history merged -d 200 --detail 1s 2>/dev/null
rm -r "$ROOT/var/log"

for store in fine merged; do
	run "$IFSTOOL" incidents --history $store --json
	is "$store: one incident, and none for the job that always waits" \
		"$(jq -r '.incidents[] | "\(.container) \(.from) \(.to) \(.lost_ns) \(.verdict)"' <<<"$out")" \
		"shop/db-0/postgres $(at 80) $(at 84) 3240000000 neighbour"
	run eval "$(jq -r '.incidents[0].command' <<<"$out") --json"
	is "$store: its command names the job, to the second" \
		"$(jq -r '"\(.duration_s) \(.culprits[0] | "\(.ns) \(.name)")"' <<<"$out")" \
		"4 3200000000 ${JOB/$'\e'/\\x1b}"
	is "$store: and compares with the usual" \
		"$(jq -c '.usual | [.lost_ns_per_s, .ratio]' <<<"$out")" "[10000000,81]"
	is "$store: a container that is gone is found by name" "$(loss postgres --history $store)" 4200
	is "$store: and by its pod's" \
		"$("$IFSTOOL" explain --history $store --pod shop/db-0 --json | jq -r .lost_ns)" 4200000000
	"$IFSTOOL" dump --history $store -o $store.csv.gz
	is "$store: a dump has the same totals" "$(totals $store.csv.gz)" "$(totals --history $store)"
	is "$store: own times add up to the root's total" "$(totals --history $store |
		jq -s 'map(.categories.rundelay.self_ns | tonumber) | add / 1e6')" 184240
done
like "a dump gives the same verdict" "$("$IFSTOOL" explain fine.csv.gz -G postgres --from 80 --to 84)" \
	"^ci/it's .* took 99% of the 3.24 s that shop/db-0/postgres lost"
is "and plays back as the history does" \
	"$(diff <("$IFSTOOL" top --json fine.csv.gz | jq .) <("$IFSTOOL" top --json --history fine | jq .) | head)" ""

is "a brief cgroup is there while its seconds are" "$(loss ci/brief --history fine)" 40
refuses "and is then folded" "no cgroup 'ci/brief'" "$IFSTOOL" summary --history merged -G ci/brief
is "into its parent" "$(totals --history merged -G ci | jq -r .categories.rundelay.self_ns)" 40000000
run "$IFSTOOL" explain --history merged -G batch --from "$(at 10)" --to "$(at 12)"
like "a range within a merged minute gets all of it, and says so" "$err $out" "were merged.*Span: +60.0 s"
like "a job that always waits does so as usual" \
	"$("$IFSTOOL" explain --history merged -G batch --from 120 --to 180)" "Usual: +900 ms/s is about its"

run "$IFSTOOL" incidents --history fine
like "as text, it is one line, in UTC" "$out" $'FROM \\(UTC\\)[^\n]*\n[^\n]*ifstool explain [^\n]*\n\n'
like "and says that nothing records now" "$out" "Not recorded since $(at 200)"
unlike "with no control code" "$out" $'\e'
is "-G chooses among them" "$(for name in postgres kubepods batch; do
	"$IFSTOOL" incidents --history fine -G $name --json | jq '.incidents | length'
done | xargs)" "1 1 0"
refuses "a name that is mistyped is no all-clear" "did you mean batch" "$IFSTOOL" incidents --history fine -G bacth
refuses "times of day the wrong way round" "later than" "$IFSTOOL" explain --history fine --from 10:02 --to 10:01
refuses "a history given as a capture" "is a history" "$IFSTOOL" explain fine
refuses "a range with nothing in it" "nothing in that range.*goes from $(at 0) to $(at 200)" \
	"$IFSTOOL" explain --history fine --from 2020-01-01T00:00 --to 2020-01-02T00:00
refuses "a range that ends before it begins" "later than" "$IFSTOOL" incidents --history fine --from 9 --to 3
refuses "a folder with no history" "no history.*systemctl" "$IFSTOOL" summary --history nowhere
refuses "a capture and a history" "one or the other" "$IFSTOOL" explain --history fine fine.csv.gz

night 0 export --history both --textfile ifs.prom -d 200 2>/dev/null
is "export keeps the same history" "$(totals --history both)" "$(totals --history fine)"
like "and exports too" "$(<ifs.prom)" 'ifs_lost_seconds_total\{cgroup="batch"[^}]*rundelay"\} 180'

# Stopped for 100 s, and then restarted after 400 s more.
night 300 record --history fine -d 30 2>/dev/null
put /proc/sys/kernel/random/boot_id second
night 730 record --history fine -d 30 2>/dev/null
is "gaps have their causes" "$(gaps fine)" "10:03:20 10:05:00 the recorder was not running
10:05:30 10:12:10 the machine restarted"
run "$IFSTOOL" explain --history fine -G ci --from "$(at 310)" --to "$(at 740)"
like "a range with a gap is partial, and not surely quiet" "$status $err $out" \
	"^3 .*machine restarted quiet, as far as.*Span: +30.0 s from $(at 310 | tr -d Z).*Gaps: +400 s"
"$IFSTOOL" dump --history fine -o gaps.csv 2>/dev/null
is "a dump leaves gaps out of its time" "$(totals gaps.csv)" "$(totals --history fine)"
like "and names them" "$("$IFSTOOL" summary gaps.csv 2>&1)" "not recorded from .*machine restarted"
like "top shows them" "$("$IFSTOOL" top -b --history fine 2>/dev/null)" "10:05:01 UTC after a gap of 100 s"
"$IFSTOOL" report --history fine -o report.html 2>/dev/null
like "a report opens on the incidents" "$(sed -n '/<body>/,/<\/header>/{p;/<\/header>/q}' report.html)" \
	"1 incident was.*Not recorded from $(at 200).*href=\"#i0\".*&#60;b&#62;.*ifstool explain"
like "and its charts have holes, not zeroes" "$(grep -o '"mean":"[^"]*"' report.html | head -n 1)" ' \? \? '

# The clock goes back a minute at second 90, over the incident.
cat >set_back <<'EOF'
[ "$1" -ne 91 ] || echo -60 >"$WALL_SHIFT"
EOF
AT_TICK="sh $TMP/set_back" night 0 record --history twice -d 150 2>/dev/null
run "$IFSTOOL" explain --history twice -G batch --from "$(at 80)" --to "$(at 84)"
like "a time that came twice counts once, with a warning" "$err $out" "set back.*--recording 1.*Span: +4.00 s"
run eval "$("$IFSTOOL" incidents --history twice --json | jq -r '.incidents[0].command')"
like "and an incident's command still finds it" "$out" "took 99% of the 3.24 s"
night 300000000 record --history twice -d 10 2>/dev/null
is "a clock that is years ahead erases nothing" "$(loss batch --history twice --recording 1)" 81000

terminal() {
	tmux -u -S "$TMP/tmux" -f /dev/null "$@"
}

screen_has() {
	[[ $(terminal capture-pane -p) =~ $1 ]]
}

# shows NAME REGEX KEY...
shows() {
	terminal send-keys "${@:3}"
	wait_for 20 screen_has "$2"
	like "top: $1" "$(terminal capture-pane -p)" "$2"
}

terminal new-session -d -x 150 -y 30 "$IFSTOOL" top --history merged --from "$(at 82)" -i 1h
at_exit "terminal kill-server"
shows "it starts at --from" "2026-12-25 10:01:23 UTC.* 810.0 " ""
shows "] steps on" "10:01:24 UTC.*Paused" ']'
shows "[ steps back" "10:01:22 UTC" '[' '['
shows "{ goes back a minute, to a merged one" '10:01:00 UTC \(60.0 s\)' '{'
shows "} goes on a minute" "10:01:01 UTC" '}'
shows "g goes to a time" "10:03:11 UTC," g "$(at 190)" Enter
shows "and stays if there is nothing" "10:03:11 UTC.*nothing in that range" g 2027-06-01T00:00 Enter
shows "an opened cgroup stays open" "Span: +1.00 s from 2026-12-25T10:03:09" Enter '['
finish
