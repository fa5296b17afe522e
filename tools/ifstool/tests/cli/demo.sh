#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The demo on the running kernel.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

DEMO=$TOP/scripts/demo

refuses "an unknown argument" "see --help" "$DEMO" --nope
refuses "a length that is no number" "-d takes" "$DEMO" -d soon
refuses "-o with no folder" "-o takes" "$DEMO" -o
[ "$EUID" -eq 0 ] || skip_all "needs root"

check "the demo runs" "$DEMO" -d 2 -o "$TMP/a b"
run "$IFSTOOL" summary --json "$TMP/a b/noisy.csv"
between "web waits for batch, in ms a second" \
	"$(jq '.cgroups[0].categories.rundelay.ns_per_s / 1e6' <<<"$out")" 100 1100
cgroup=$(jq -r '.cgroups[0].cgroup' <<<"$out")
like "the capture is of web" "$cgroup" '^ifs-demo-[0-9]+/web$'
is "its cgroups are gone" \
	"$(find /sys/fs/cgroup -maxdepth 2 -name "${cgroup%/*}")" ""
check "the report compares the two" grep -q noisy.csv "$TMP/a b/report.html"
finish
