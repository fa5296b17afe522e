#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# openEuler's files leave out descendants, and ifstool adds them.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_node.sh
. "$TESTS_DIR/helpers/mock_node.sh"

cd "$TMP" || exit
mock_node
pod_container shop web-0 app
POD=${container_cgroup%/*}
find "$ROOT$CG" -name interference.raw -delete

# counted CGROUP EVENTS: each is 10 ms of rundelay in that cgroup alone.
counted() {
	mkdir -p "$ROOT/staged"
	printf 'Interference      Total Time (ns)\nrundelay          %d\n\nrundelay distribution\n%s : %d\n' \
		$(($2 * 10000000)) '[8.38 ms, 16.77 ms)' "$2" >"$ROOT/staged/interference.stat"
	if [ -d "$ROOT$CG/$1" ]; then
		mv "$ROOT/staged/interference.stat" "$ROOT$CG/$1"
	else
		mv "$ROOT/staged" "$ROOT$CG/$1"
	fi
}

samples() {
	grep -c ",$POD,meta,monotonic_ns" pod.csv
}

has_samples() {
	[ "$(samples)" -ge "$1" ]
}

# The round in progress may have missed a change, and the next has not.
next_round() {
	wait_for 30 has_samples $(($(samples) + 2))
}

begin() {
	rm -f pod.csv
	"${MOCK[@]}" monitor -q --metrics none --pod shop/web-0 -i 20ms -d 1h -o pod.csv "$@" 2>log &
	monitor=$!
	wait_for 30 test -s pod.csv
}

# end: leaves the pod's run delay, its events and whether that is a lower bound.
end() {
	kill $monitor
	wait $monitor
	run "$IFSTOOL" explain --json -G "$POD" pod.csv
	got=$(jq -r '.categories.rundelay | "\(.total_ns) \(.events) \(.lower_bound)"' <<<"$out")
}

counted . 0
counted kubepods 0
counted "$POD" 1000
counted "$container_cgroup" 2000
begin
counted "$POD" 1001
counted "$container_cgroup" 2300
counted "$POD/new" 20
end
is "a pod has its own time, its container's and a new one's" "$got" "3210000000 321 false"
unlike "so it is not quiet" "$(jq -r .verdict <<<"$out")" quiet

begin -r
counted "$container_cgroup" 2400
counted "$POD/new" 25
next_round
rm -r "$ROOT$CG/$POD/new"
counted "$container_cgroup" 7
next_round
end
is "a removal or a reset takes nothing back, and marks what it may have lost" \
	"$got" "1120000000 112 true"
is "own times add up to the pod's" \
	"$("$IFSTOOL" summary --json pod.csv | jq '[.cgroups[].categories.rundelay.self_ns | tonumber] | add')" \
	1120000000
finish
