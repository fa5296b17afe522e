#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# export on a mock host: values, names, limits, and clients that misbehave.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_node.sh
. "$TESTS_DIR/helpers/mock_node.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"

cd "$TMP" || exit
mock_node
pod_container shop web-0 app
ODD=('quo"te' 'back\slash' $'bad\xffbyte' 'bad\xffbyte' $'esc\e[2J' 'unit\x2dname' other)
for name in shop idle batch batch/etl "${ODD[@]}"; do
	waited "$name" 0
done
EXPORT=("${MOCK[@]}" export --metrics none)

lost() {
	value "$page" "ifs_lost_seconds_total{cgroup=\"$1\",category=\"rundelay\"}"
}

bucket() {
	value "$page" "ifs_event_duration_seconds_bucket{cgroup=\"$1\",category=\"rundelay\",le=\"$2\"}"
}

# Less those of this script's stalled clients.
with_few_descriptors() {
	local fd

	for ((fd = 10; fd <= client; fd++)); do
		exec {fd}>&-
	done
	exec prlimit --nofile=60 "$@"
}

# The exporter serves the same page for a quarter of a second.
scrape() {
	sleep 0.26
	page=page.$((${#pages[@]} + 1))
	pages+=("$page")
	fetch "$port" /metrics >"$page"
}

start_exporter "${EXPORT[@]}" --top 1
like "a bare port is on loopback" "$(<"$log")" "http://127.0.0.1:$port/metrics, source kernel"
waited shop 150
waited batch 7
waited batch/etl 7
for name in "$container_cgroup" "${ODD[@]}"; do
	waited "$name" 1
done
scrape
is "totals are in seconds" "$(lost shop) $(lost batch/etl)" "1.5 0.07"
is "a cgroup that has lost nothing is left out" "$(lost idle)" ""
is "a parent with no time of its own is left out" "$(lost batch)" ""
check "a host's service says that it has no pod" \
	grep -qF '{cgroup="shop",container="",pod="",namespace="",' "$page"
is "the worst has a histogram" "$(bucket shop 0.008388608) $(bucket shop 0.016777216)" "0 150"
is "the rest are in other's" "$(bucket batch/etl +Inf) $(bucket other +Inf)" " 15"
check "containers have labels" grep -qF \
	"{cgroup=\"$container_cgroup\",container=\"app\",pod=\"web-0\",namespace=\"shop\"," "$page"
for label in 'quo\"te' 'back\\slash' 'bad\\xffbyte' 'bad\\x5cxffbyte' 'esc\\x1b[2J' 'unit\\x2dname' /other; do
	is "an odd name is the label $label" "$(lost "$label")" 0.01
done
unlike "what is not measured has no series" "$(<"$page")" 'hardirq"|ifs_taken'

waited shop 152
waited batch 1007
waited batch/etl 1007
scrape
is "ranks change, and the newcomer starts at zero" \
	"$(bucket shop +Inf) $(bucket batch/etl +Inf) $(bucket other +Inf)" " 0 17"
scrape
is "and shows its events once the scraper has met it" "$(bucket batch/etl +Inf)" 1000
rm -r "$ROOT$CG/shop"
scrape
is "a removed cgroup leaves the page" "$(lost shop)" ""
waited shop 0
scrape
waited shop 5000
scrape
scrape
is "and goes on from its count when it returns" "$(lost shop) $(bucket shop +Inf)" "51.52 5150"

waited batch 1307
scrape
is "a parent's own time gets a series, at zero" "$(lost batch)" 0
fetch "$port" /metrics -A another >/dev/null
scrape
is "which then shows it, and not its child's" "$(lost batch) $(lost batch/etl)" "3 10.07"

waited idle 25
scrape
is "a first loss brings a series, at zero" "$(lost idle)" 0
fetch "$port" /metrics -A another >/dev/null
scrape
is "so that increase() sees all of it" "$(lost idle)" 0.25

web=$(printf 'c0%.0s' {1..32})
name_container() {
	put "/var/lib/docker/containers/$web/config.v2.json" "{\"Name\": \"/$1\"}"
}

page_names() {
	waited "docker/$web" $((++events))
	scrape
	grep -q "cgroup=\"docker/$web\",container=\"$1\"" "$page"
}

name_container web
waited docker 0
waited "docker/$web" 0
check "a new container gets its name" wait_for 20 page_names web
name_container web-old
check "and a renamed one its new name" wait_for 20 page_names web-old

status_of() {
	fetch "$port" "$@" -o /dev/null -w '%{http_code}'
}

is "other paths and methods" "$(status_of /x) $(status_of /metrics -d x)" "404 405"
is "an oversized request is refused" "$(status_of /metrics -H "X: $(printf %060000d 0)")" 431
for _ in {1..200}; do
	exec {client}<>"/dev/tcp/127.0.0.1/$port"
	printf 'GET /metrics HTTP/1.1\r\nHost: ' >&$client
done
scrape
is "200 stalled clients do not block a scrape" "$(lost shop)" 51.52
is "buckets rise and match _count, and no counter falls" "$(page_faults "${pages[@]}")" ""
like "control: that check sees a counter fall" "$(page_faults "$page" page.1)" "fell from 51.52 to 1.5"
like "control: and a wrong _count" "$(sed '/_count.*shop/s/ 5150/ 5151/' "$page" | page_faults)" differs
refuses "a port in use" "cannot listen on $port: Address already in use" "${EXPORT[@]}" --listen "$port"
stop_process "$exporter"
is "SIGTERM ends it cleanly" "$status" 0

if unpack_package prometheus; then
	check "promtool check metrics" promtool check metrics <"$page"
	check "promtool test rules" promtool test rules "$FIXTURES/rules/ifs.test.yml"
else
	skip promtool "cannot download the prometheus package"
fi

for i in {1..60}; do
	waited "job$i" 0
done
start_exporter "${EXPORT[@]}" --max-series 50
for i in {1..60}; do
	waited "job$i" 1
done
waited job59 100
scrape
is "under the least limit, the worst is still shown" "$(lost job59)" 1
is "the limit holds" "$(page_faults "$page")" ""
between "what was dropped is counted" "$(value "$page" ifs_export_folded_cgroups)" 30 70
stop_process "$exporter"

start_exporter with_few_descriptors "${EXPORT[@]}"
for _ in {1..150}; do
	exec {client}<>"/dev/tcp/127.0.0.1/$port"
done
waited late 0
scrape
waited late 1
scrape
is "with 60 descriptors, stalled clients leave enough to find new cgroups" \
	"$(lost late) $(value "$page" ifs_export_skipped_readings_total)" "0 0"
stop_process "$exporter"

mkdir out
page=out/ifs.prom
(umask 022 && "${EXPORT[@]}" --textfile $page --level 1 -i 1ms -d 500ms 2>log) &
wait_for 30 test -e $page
waited batch 1407
waited batch/etl 1107
for i in {1..20}; do
	page_faults $page
done >faults
wait $!
is "a textfile is whole whenever it is read" "$?$(<faults)" 0
is "anyone can read it, and no draft is left" "$(stat -c '%a %n' out/*)" "644 $page"
is "--level 1 stops at the children" "$(lost batch) $(lost batch/etl)" "1 "

refuses "a host's name" "names are not looked up" "${EXPORT[@]}" --listen example:80
refuses "a port out of range" "expected PORT" "${EXPORT[@]}" --listen 65536
refuses "too few series" "at least 50" "${EXPORT[@]}" --textfile $page --max-series 10
refuses "a missing folder" "cannot write none/x.prom" "${EXPORT[@]}" --textfile none/x.prom
refuses "a folder as the file" "not a regular file" "${EXPORT[@]}" --textfile out
finish
