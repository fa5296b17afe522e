# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # see programs.sh
# The shipped rules, unchanged, under a real Prometheus.

PROMETHEUS_PORT=9090
# The rules' window, and a little.
SILENCE_S=130
FIRING_S=240

start_prometheus() {
	cat >"$TMP/prometheus.yml" <<-EOT
		global: {scrape_interval: 5s, evaluation_interval: 5s}
		rule_files: ["$CONTRIB/ifs.rules.yml"]
		scrape_configs: [{job_name: ifs, static_configs: [{targets: ["127.0.0.1:$port"]}]}]
	EOT
	"$PROMETHEUS/usr/bin/prometheus" --config.file "$TMP/prometheus.yml" \
		--storage.tsdb.path "$TMP/tsdb" --web.listen-address 127.0.0.1:$PROMETHEUS_PORT \
		2>"$TMP/prometheus.log" &
	at_exit "stop_process $!"
}

# ask QUERY: a line for each series, with the labels that tell alerts apart.
ask() {
	fetch $PROMETHEUS_PORT /api/v1/query -G --data-urlencode "query=$1" |
		jq -r '.data.result[].metric | [.alertname, .cgroup, .culprit] | map(values) | join(" ")' |
		sed "s|$STAGE/||g" | sort -u
}

is_firing() {
	ask 'ALERTS{alertstate="firing"}' | grep -qx "IfsNoisyNeighbour $victim $culprit"
}

# A control fails even by an alert that is only pending, or by not being scraped.
judge_alerts() {
	if [ "$kind" = incident ]; then
		wait_for $FIRING_S is_firing && said="fires, naming $culprit" && return
		said="WRONG: $(ask ALERTS | xargs)"
		return 1
	fi
	pause $SILENCE_S
	said=$(ask "count_over_time(ALERTS[${SILENCE_S}s])" | xargs)
	ask "rate(ifs_cpu_seconds_total[1m]) > 0.01" | grep -qx "$victim" || said="not scraped"
	[ -z "$said" ] && said=silent && return
	said="WRONG: $said"
	return 1
}

score_alerts() {
	local said missed=0

	[ $# -gt 0 ] || set -- "${CONTROLS[@]}" ci_churn
	start_exporter "$IFSTOOL" export -G "$STAGE" --metrics none
	start_prometheus
	for scene; do
		set_scene
		"${trouble[@]}"
		load_start
		judge_alerts || missed=1
		printf '%-20s %s\n' "$scene" "$said"
		clear_scene
	done
	return $missed
}
