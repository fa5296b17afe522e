#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A short job stalls redis among busy batch cgroups, with only the recorder running.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/night.sh
. "$TESTS_DIR/helpers/night.sh"

command -v redis-check-rdb >/dev/null || skip_all "needs redis-tools"
stage_open
need_bpf
cd "$TMP" || exit
PATH=${IFSTOOL%/*}:$PATH

# launch CGROUP CPU COMMAND...
launch() {
	(move_into "$1" && exec taskset -c "${CPUS[$2]}" "${@:3}") >/dev/null &
	background[$1]=$!
}

groups db client jobs batch/{1..12}
weight db 1000
weight jobs 10000
for i in {1..12}; do
	start "batch/$i" 0 spin 600000
done
# That package has the server too, under another name.
ln -s "$(command -v redis-check-rdb)" redis-server
launch db 0 ./redis-server --save '' --port 0 --unixsocket redis.sock
wait_for 20 test -S redis.sock
launch client 1 redis-benchmark -s redis.sock -c 2 -n 1000000000 -q eval 'for i = 1, 20000 do end' 0

"$IFSTOOL" record --history past -G "$STAGE" --source bpf 2>record.log &
background[recorder]=$!
wait_for 20 grep -q recording record.log
pause 7
groups jobs/nightly
began=$EPOCHSECONDS
launch jobs/nightly 0 timeout 4 sha256sum /dev/zero
wait "${background["jobs/nightly"]}"
unset "background[jobs/nightly]"
rmdir "${MOUNTS[@]/%//$STAGE/jobs/nightly}"
pause 2
stop recorder

# finds LABEL
finds() {
	local lost

	run "$IFSTOOL" incidents --history past -G "$STAGE" --json
	is "$1: the database has the only incident" \
		"$(jq -r '.incidents[] | "\(.cgroup) \(.verdict) \(.culprit)"' <<<"$out")" \
		"$STAGE/db neighbour $STAGE/jobs/nightly"
	between "$1: it begins with the job" \
		"$(jq '.incidents[0].from | fromdate' <<<"$out")" $((began - 1)) $((began + 1))
	lost=$(jq -r '.incidents[0].lost_ns' <<<"$out")
	run eval "$(jq -r '.incidents[0].command' <<<"$out") --json"
	is "$1: its command gives the same loss" "$(jq -r .lost_ns <<<"$out")" "$lost"
	is "$1: explain names the job's cgroup and process" \
		"$(jq -r '.culprits[0] | "\(.name) \(.processes[0].name)"' <<<"$out")" \
		"$STAGE/jobs/nightly sha256sum"
}

finds fresh
night $((began + 600 - NIGHT_START)) record --history past -d 60 --detail 1s 2>/dev/null
is "its minute was merged" "$(sqlite3 past/history.db \
	'SELECT count(*) FROM spans WHERE recording = 1 AND level = 0 AND parent = 0')" 0
finds merged

# Loads of a set length, so that both see all of them. Their waits are long: a wait
# of microseconds is longer for whichever of two sets of BPF programs runs last.
stop client
stop "${!background[@]}"
"$IFSTOOL" record --history beside -G "$STAGE" --source bpf 2>record.log &
background[recorder]=$!
wait_for 20 grep -q recording record.log
record -G "$STAGE" -r --metrics none
start batch/1 0 spin 2000
play batch/2 0 nap 100 500 5000
stop batch/1
cut_recording

# As a runtime may, on a hybrid host.
mkdir "${MOUNTS[-1]}/$STAGE/late"
pause 1.2
groups late
quota late 10000 100000
play late 1 spin 2000

# Each of these is too slight to be kept by name.
groups crowd/{1..40}
for i in {1..40}; do
	start "crowd/$i" 0 nap 1000000 2000 200
done
play client 0 nap 500 1000 1000
stop recorder
stop "${!background[@]}"
like "a cgroup that got its cpu directory late has advice with values" \
	"$("$IFSTOOL" explain --history beside -G "$STAGE/late")" "a limit of 0.1 CPUs"
run "$IFSTOOL" explain --history beside -G "$STAGE/client" --json
is "a crowd of small jobs goes by its parent" "$(jq -r '.culprits[0].name' <<<"$out")" "$STAGE/crowd"
between "with its share" "$(jq '(.culprits[0].ns | tonumber) / (.lost_ns | tonumber)' <<<"$out")" 0.8 1
for name in batch/{1,2}; do
	within "$name: per mille of monitor's run delay" "$(permille "$(totals --history beside \
		-G "$STAGE/$name" | jq -r .categories.rundelay.total_ns)" \
		"${result[bpf $name rundelay total_ns]}")" 990 1010
done
"$IFSTOOL" dump --history past -o past.csv 2>/dev/null
is "a dump has the same totals" "$(totals past.csv | jq -c 'del(.series.intp)')" \
	"$(totals --history past | jq -c 'del(.series.intp)')"
finish
