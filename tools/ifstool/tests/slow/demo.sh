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

# took CAPTURE CULPRIT: in ms.
took() {
	"$IFSTOOL" explain --json "$TMP/$1.csv" |
		jq "[0, (.culprits[] | select(.name | test(\"$2\")) | .ns | tonumber)] | add / 1e6"
}

check "the demo runs" "$TOP/scripts/demo" --vm -d 4 -o "$TMP"
check "it records a container where Docker puts one" \
	grep -qE '^[^,]*,docker/[0-9a-f]{64},meta,source=kernel,' "$TMP/noisy.csv"
for culprit in ifs_storm flood lock-hog; do
	between "$culprit takes time under load" "$(took noisy $culprit)" 5 1e5
	between "and none before" "$(took quiet $culprit)" 0 4
done
for category in spinlock mutex rwsem; do
	between "the load doubles $category, at least" "$(rate noisy $category)" \
		"$(jq -n "2 * $(rate quiet $category) + 1")" 1000
done
check "the report compares the two" grep -q noisy.csv "$TMP/report.html"
finish
