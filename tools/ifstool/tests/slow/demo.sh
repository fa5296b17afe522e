#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The demo on the patched kernel: the load that it stages is plain to see.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# rate CAPTURE CATEGORY: in ms a second.
rate() {
	"$IFSTOOL" summary --json "$TMP/$1.csv" |
		jq ".cgroups[0].categories.$2.ns_per_s / 1e6"
}

check "the demo runs" "$TOP/scripts/demo" --vm -d 3 -o "$TMP"
check "it records a container where Docker puts one" \
	grep -qE '^[^,]*,docker/[0-9a-f]{64},meta,source=kernel,' "$TMP/noisy.csv"
for category in hardirq softirq spinlock mutex rwsem; do
	between "the load doubles $category, at least" "$(rate noisy $category)" \
		"$(jq -n "2 * $(rate quiet $category) + 1")" 1000
done
check "the report compares the two" grep -q noisy.csv "$TMP/report.html"
finish
