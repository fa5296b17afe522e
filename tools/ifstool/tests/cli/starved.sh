#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A top that hardly gets a CPU still shows true rates.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"

stage_open
need_bpf
cd "$TMP" || exit

# Two threads on one CPU: at every moment one runs and one waits. The idle cgroups
# make a round long enough to be cut in the middle.
groups node/pair/threads node/idle{1..300} starved
start node/pair/threads:a 0 spin 600000
start node/pair/threads:b 0 spin 600000
"$IFSTOOL" top --source bpf -G "$STAGE/node" --json --limit 3 -i 100ms -n 25 >updates 2>log &
top=$!
wait_for 60 test -s updates
for mount in "${MOUNTS[@]}"; do
	echo $top >"$mount/$STAGE/starved/cgroup.procs"
done
quota starved 4000 150000
wait $top

# range KEY min|max: over the three busy cgroups, in all updates.
range() {
	jq -s "[.[].cgroups[].$1] | $2" updates
}

between "it was starved: ms throttled" "$(($(throttled_ns starved) / 1000000))" 2000 1e9
between "no row loses more than the threads can" "$(range rundelay_ms_per_s max)" 900 1150
between "or less" "$(range rundelay_ms_per_s min)" 850 1100
between "nor uses more CPU time" "$(range cpu_ms_per_s max)" 800 1150
is "no child is above its parent" "$(jq -s 'map(.cgroups | sort_by(.cgroup) | map(.lost_ms_per_s) |
	select(.[2] > .[1] or .[1] > .[0])) | length' updates)" 0
finish
