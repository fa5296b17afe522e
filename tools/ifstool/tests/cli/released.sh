#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What release 1.0.0 wrote still opens, whole, and what it printed of it still
# holds. Never make the files in fixtures/released again with a later version.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

cd "$FIXTURES/released" || exit 2

# Prints each value of the released JSON that today's lacks or has changed.
# Keys may be added, and sentences reworded. A command's arguments are hidden in
# setup_differences: see CHANGELOG.md.
# shellcheck disable=SC2016 # jq's variables
BROKEN='$was | paths(type != "object" and type != "array") as $path
	| select($path | any(IN("headline", "advice", "not_measured", "notes")) | not)
	| select($path[1] != "setup_differences")
	| select(getpath($path) != ($now | getpath($path))) | $path | join(".")'

# keeps NAME STATUS ARGUMENT...
keeps() {
	run "$IFSTOOL" "${@:3}" --json
	is "$1: the exit status" "$status" "$2"
	is "$1: every key and value" "$(jq -rn --slurpfile now "$TMP/.out" \
		--slurpfile was <(gzip -cd "answers/$1.json.gz") "$BROKEN" 2>&1)" ""
}

keeps summary-tree 0 summary tree.csv.gz
keeps summary-web 0 summary web.csv.gz
keeps explain-web 0 explain web.csv.gz
keeps explain-range 0 explain tree.csv.gz -G nic --from 10:00:01 --to 4.5
keeps explain-spike 0 explain spike.csv.gz
keeps diff-runs 1 diff runs --fail-if 'run.wall>+10%'
keeps diff-range 0 diff tree.csv.gz tree.csv.gz -G nic --from 1 --to 4.5
for probe in cpujitter memjitter irqjitter; do
	keeps diff-$probe 0 diff $probe.jsonl.gz $probe.jsonl.gz
done

# shellcheck source=tools/ifstool/tests/helpers/staged_node.sh
. "$TESTS_DIR/helpers/staged_node.sh"
cd "$TMP" || exit 2
staged export --textfile ifs.prom -i 1 -d 2 --no-perf-events --no-resctrl 2>/dev/null
is "export has every metric, with its type" \
	"$(grep -vxFf ifs.prom "$FIXTURES/released/answers/metrics.txt")" ""
finish
