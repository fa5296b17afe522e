#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Past the 10,000 cgroups that BPF follows one by one.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"

stage_open
need_bpf
cd "$TMP" || exit
groups hog node
mkdir "${MOUNTS[-1]}/$STAGE/node/"{1..9999}

# lost NAME: in ns, once the scraper has met its series.
lost() {
	for _ in 1 2; do
		sleep 0.26
		fetch "$port" /metrics >page
	done
	total page ifs_lost_seconds_total "cgroup=.$STAGE/$1\".*rundelay" |
		awk '{ printf "%.0f\n", $1 * 1e9 }'
}

# suffers NAME SERIES: node/late loses time, which that series shows.
suffers() {
	start hog 0 spin 60000
	play node/late 0 spin 1000
	stop hog
	within "$1" "$(lost "$2")" $((${truth[node/late wait_ns]} * 98 / 100)) \
		$((${truth[node/late outer_wait_ns]} * 102 / 100))
}

start_exporter "$IFSTOOL" export --source bpf -G "$STAGE/node" -i 1h --metrics none \
	--max-series 200000
groups node/late
is "one more is refused" "$(lost node/late >/dev/null && grep -c node/late page)" 0
suffers "and counts in its parent" node
rmdir "${MOUNTS[-1]}/$STAGE/node/"{1..10}
lost node >/dev/null
suffers "once there is room, it counts for itself" node/late
finish
