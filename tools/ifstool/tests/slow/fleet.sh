#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A real Prometheus, with the shipped rules, scrapes two exporters on loopback.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"

stage_open
need_bpf
unpack_package prometheus || skip_all "cannot download the prometheus package"
cd "$TMP" || exit

# query EXPRESSION FILTER: FILTER is applied to each result.
query() {
	fetch "$server_port" /api/v1/query --data-urlencode "query=$1" | jq -r ".data.result[] | $2"
}

number() {
	query "$1" '.value[1]'
}

server_listens() {
	server_port=$(sed -n 's/.*"Listening on" address=127.0.0.1:\([0-9]*\).*/\1/p' server.log 2>/dev/null)
	[ -n "$server_port" ]
}

both_up() {
	[ "$(number 'sum(up)' 2>/dev/null)" = 2 ]
}

alert_fires() {
	[ -n "$(number 'ALERTS{alertname="IfsNoisyNeighbour", alertstate="firing", cgroup=~".*one/shop"}')" ]
}

groups one/{shop,etl} two/{shop,cron}
targets=
for node in one two; do
	start_exporter "$IFSTOOL" export -G "$STAGE/$node"
	targets+="'127.0.0.1:$port',"
done
cat >prometheus.yml <<EOF
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: ['$CONTRIB/ifs.rules.yml']
scrape_configs: [{job_name: ifs, honor_labels: true,
  static_configs: [{targets: [$targets], labels: {pod: ifs-x7k2p, namespace: monitoring}}]}]
EOF
"$PROMETHEUS/usr/bin/prometheus" --config.file prometheus.yml --storage.tsdb.path data \
	--web.listen-address 127.0.0.1:0 2>server.log &
at_exit "stop_process $!"
wait_for 60 server_listens
check "Prometheus scrapes both" wait_for 60 both_up

# One node has a hog. On the other, a neighbour causes shorter and fewer waits.
record -i 1h --metrics none -G "$STAGE/one/shop" -G "$STAGE/two/shop"
start one/etl 0 spin 600000
start one/shop 0 spin 600000
start two/cron 0 -f 1 nap 100000 20000 200
start two/shop 0 nap 100000 10000 100
# The rule's window is two minutes, so the loads can end before the alert is due.
sleep 35
stop one/etl one/shop two/cron two/shop
cut_recording
check "the alert fires" wait_for 150 alert_fires
is "for the hog's victim, and names the hog" \
	"$(query 'ALERTS{alertstate="firing", cgroup=~".*/shop"}' '.metric | "\(.alertname) \(.cgroup) \(.culprit)"')" \
	"IfsNoisyNeighbour $STAGE/one/shop $STAGE/one/etl"
is "a shipped rule names it too" \
	"$(query 'topk(1, cgroup_culprit:ifs_culprit_seconds:rate2m{cgroup=~".*/shop"})' .metric.culprit)" \
	"$STAGE/one/etl"

# The exported buckets are doublings, and summary gives a finer bucket's edge.
agrees() {
	between "$1" "$(number "log2(histogram_quantile($2, sum by (le) (
		ifs_event_duration_seconds_bucket{category=\"rundelay\", cgroup=~\"$3\"})) * 1e9 / $4)")" -1 1
}

# The capture again, as one cgroup whose counts are the sums of the two.
awk -F , -v OFS=, '
	NR == 1 { print }
	$4 == "monotonic_ns" { sample[$2]++ }
	$3 == "rundelay" && $4 ~ /^(total_time_ns|"bucket_)/ {
		key = $4 (NF > 5 ? "," $5 : "")
		sum[key] += sample[$2] ? $NF : -$NF
	}
	END {
		print "10:00:00", "both", "rundelay", "total_time_ns", 0
		for (key in sum)
			printf "10:00:01,both,rundelay,%s,%.0f\n", key, sum[key]
	}' bpf.csv >both.csv
for q in 50 99; do
	agrees "p$q over both nodes agrees with summary, in doublings" "0.$q" '.*/shop' \
		"$("$IFSTOOL" summary --json both.csv | jq -r ".cgroups[0].categories.rundelay.p${q}_ns")"
done
is "and counts the same events" \
	"$(number 'sum(ifs_event_duration_seconds_count{category="rundelay", cgroup=~".*/shop"})')" \
	"$("$IFSTOOL" summary --json bpf.csv | jq '[.cgroups[].categories.rundelay.events | tonumber] | add')"
is "host services do not take the exporter's pod" \
	"$(number 'count({__name__=~"ifs_.*", cgroup!="", pod!=""})')$(number 'count(ifs_export_info{pod!=""})')" 2

# A job that comes, stalls a quiet service and goes, all between two scrapes or few.
groups two/db
sleep 3
groups two/job
start two/job 0 spin 600000
play two/db 0 spin 700
stop two/job
rmdir "${MOUNTS[@]/%//$STAGE/two/job}"
sleep 12
seconds=$(awk -v ns="${truth[two/db wait_ns]}" 'BEGIN { print ns / 1e9 }')
grew() {
	number "sum(max_over_time($1[1m]) - min_over_time($1[1m])) / $seconds"
}
between "a short job's series grows by all that it took" \
	"$(grew 'ifs_culprit_seconds_total{cgroup=~".*/db", category="rundelay"}')" 0.98 1.05
like "and increase() names it" \
	"$(query 'topk(1, increase(ifs_culprit_seconds_total{cgroup=~".*/db"}[1m]) > 0)' .metric.culprit)" "/two/job$"
is "no scrape failed" "$(number 'min(min_over_time(up[10m]))')" 1
is "the intp metrics arrive" "$(number 'count(ifs_intp_ratio{metric="cpu"})')" 2
finish
