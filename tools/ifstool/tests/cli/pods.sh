#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Real loads in cgroups that are laid out as a kubelet's: names, sandboxes and Jobs.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"
# shellcheck source=tools/ifstool/tests/helpers/pods.sh
. "$TESTS_DIR/helpers/pods.sh"

own_logs "$@"
stage_open
need_bpf
cd "$TMP" || exit

scrape() {
	fetch "$port" /metrics >page
}

shows() {
	scrape && grep -qE "$1" page
}

# hog_pod POD MS: it starts, is seen, takes the victim's CPU and is deleted.
hog_pod() {
	add_pod burstable batch "$1" worker
	pause 1.2
	play "${pod_cgroup[$1/worker]}" 0 spin "$2"
	delete_pod "$1"
}

groups kubepods/besteffort
add_pod burstable shop checkout app proxy
start "${pod_cgroup[checkout/app]}" 0 spin 600000
start "${pod_cgroup[checkout/pause]}" 1 nap 100000 10000 10
start_exporter "$IFSTOOL" export -G "$STAGE" --history history --metrics none

run "$IFSTOOL" top -G "$STAGE" --leaves -i 300ms
is "top has each container by name, and neither the sandbox nor an empty class" \
	"$(grep -oE ' (shop|\S*kubepods)\S*( +[A-Z]\w+)?' <<<"$out" | sort | xargs)" \
	"shop/checkout/app Burstable shop/checkout/proxy Burstable"
check "a sandbox's time is its pod's" wait_for 20 shows 'container="",pod="checkout".*"wakelat"} 0.0*[1-9]'
unlike "and no label is an id, nor an empty class a workload" "$(<page)" 'container="[0-9a-f]{12}"|besteffort'
is "-G takes a pod's name" "$("$IFSTOOL" doctor --json -G shop/checkout | grep -c "${pod_cgroup[checkout]}\"")" 1

# The detector first learns what is usual.
pause 5
jobs_from=$(date -u +%FT%T.%3NZ)
for run in 29451840-bbbbb 29451841-ccccc 29451842-ddddd; do
	hog_pod "report-$run" 700
done
pause 1.2
jobs_to=$(date -u +%FT%T.%3NZ)
hog_pod etl 500
check "a container that was deleted keeps its name as a culprit" wait_for 20 shows \
	'pod="checkout".*culprit_container="worker",culprit_pod="etl",culprit_namespace="batch"} 0\.[1-9]'
is "a CronJob's pods are one culprit to the exporter" "$(grep -o '"app".*"rundelay".*culprit_pod="report[^"]*"' page | sed 's/.*=//' | sort -u)" '"report-*"'
stop_process "$exporter"

run "$IFSTOOL" explain --history history --from "$jobs_from" --to "$jobs_to" --pod shop/checkout --containers
like "and one culprit in the history" "$out" '^batch/report-\* took [0-9]+% of .* that shop/checkout/app lost'
like "the pod's other container gets a line" "$out" $'Its other containers:\nquiet: shop/checkout/proxy lost'
unlike "with no path or id" "$out" 'kubepods|/sys/fs|[0-9a-f]{12}'
run "$IFSTOOL" explain --history history --from "$jobs_from" --to "$jobs_to" -G shop/checkout/app --json
took_ns=0
for run in 29451840-bbbbb 29451841-ccccc 29451842-ddddd; do
	took_ns=$((took_ns + ${truth[${pod_cgroup[report-$run/worker]} cpu_ns]}))
done
between "which took what its three pods ran" \
	"$(jq ".culprits[0] | select(.container == \"batch/report-*\").ns | tonumber / $took_ns" <<<"$out")" 0.9 1.1
like "an incident names it, and its command the victim" "$("$IFSTOOL" incidents --history history)" \
	'batch/report-\* took .* -G shop/checkout/app'

start "${pod_cgroup[checkout/proxy]}" 0 spin 600000
add_pod besteffort batch idle worker
start "${pod_cgroup[idle/worker]}" 0 spin 600000
"$IFSTOOL" export -G "$STAGE" --level 2 --textfile shallow -i 100ms -d 300ms --metrics none 2>/dev/null
is "under --level, a culprit is the cgroup that stands for it" \
	"$(grep -o 'burstable",.*"rundelay",kind="cgroup",culprit="[^"]*kubepods[^"]*' shallow | sed 's|.*/kubepods/||')" besteffort
stop "${pod_cgroup[idle/worker]}"
delete_pod idle

run "$IFSTOOL" explain --pod shop/checkout --containers -d 1 --json
is "--containers judges each, live" "$(jq -r '"\(.container) \(.culprits[0].container)"' <<<"$out" | sort | xargs)" \
	"shop/checkout/app shop/checkout/proxy shop/checkout/proxy shop/checkout/app"
refuses "but needs a pod" "--containers needs a pod" "$IFSTOOL" explain -G "$STAGE" --containers

chmod 755 "$TMP" && cp "$IFSTOOL" ifstool
run setpriv --reuid 65534 --regid 65534 --clear-groups ./ifstool top -G "$STAGE" --json -i 10ms
is "one who may not list the pods' logs still has the names" \
	"$(jq -r '.cgroups[] | select(.pod) | "\(.namespace)/\(.pod)/\(.container)"' <<<"$out" | sort | xargs)" \
	"shop/checkout/app shop/checkout/null shop/checkout/proxy"

refuses "control: a pod that is elsewhere" "no such pod runs on this node" "$IFSTOOL" explain --pod test/db-0
rm -r /var/log/{pods,containers}
refuses "without the log folders, the error names them" "in /var/log/pods and /var/log/containers, which" \
	"$IFSTOOL" explain --pod shop/checkout
run "$IFSTOOL" export -G "$STAGE" --textfile page -d 1ms --metrics none
like "and the exporter warns" "$err" "warning: pods run here, but their names are in /var/log/pods"
finish
