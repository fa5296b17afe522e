#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Samples in openEuler's formats, against the values that their generator noted.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

SAMPLES=$IFS_SHARED/samples/openeuler
[ -d "$SAMPLES" ] || skip_all "no samples in $SAMPLES; set IFS_SHARED"

# A bucket's label is cut to two decimals, so buckets are compared in order.
for truth in "$SAMPLES"/captures/*.expected.json; do
	capture=${truth%.expected.json}.csv
	[ -e "$capture" ] || continue
	is "${capture##*/}" "$("$IFSTOOL" summary --json "$capture" | jq -Sc '
		.cgroups[] | [.cgroup, .samples, .duration_s, .resets,
		(.categories | map_values([.total_ns, .events, .buckets[].count]))]')" \
		"$(jq -Sc '[.cgroup_id, .samples, .timestamp_span_s,
		(.reset_before_samples | length), (.categories | map_values(
		[.total_ns_delta, .event_count_delta, (.bucket_deltas[] | select(. > 0)) |
		tostring]))]' "$truth")"
done

# Python, as jq rounds integers above 2^53.
expected_rows() {
	python3 - "$1" <<'END'
import json, sys
for name, category in json.load(open(sys.argv[1]))["categories"].items():
    print(f"{name},total_time_ns,{category['total_ns']}")
    for b in category["buckets"]:
        high = " .... " if b["high_ns"] is None else f", {b['high_ns']} ns"
        print(f'{name},"bucket_[{b["low_ns"]} ns{high})",{b["true_count"] % 2**32}')
END
}

mkdir -p "$TMP/sys/fs/cgroup/a"
for stat in "$SAMPLES"/stat/*.stat; do
	cat "$stat" >"$TMP/sys/fs/cgroup/a/interference.stat"
	is "${stat##*/}" "$("$IFSTOOL" --sysroot "$TMP" monitor -q -G a -d 1ms -o - |
		cut -d, -f3- | grep -E ',total_time_ns|bucket_' | sort -u)" \
		"$(expected_rows "${stat%.stat}.expected.json" | sort -u)"
done

finish
