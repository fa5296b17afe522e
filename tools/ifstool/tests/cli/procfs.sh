#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# procfs, live: it gives the right total or a marked lower bound, and no neighbour.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"

stage_open
cd "$TMP" || exit

# explain NAME: leaves its JSON in $out. With $PREFIX, runs that.
explain() {
	run "${PREFIX[@]}" "$IFSTOOL" explain --source procfs --metrics none --json -d 1 -G "$STAGE/$1"
}

field() {
	jq -r "$1" <<<"$out"
}

test_quota() {
	groups capped
	quota capped 10000 50000
	for i in 1 2 3 4; do
		start capped:$i 0 spin 60000
	done
	explain capped
	stop capped:{1..4}
	is "four threads behind a quota are not blamed on a neighbour" "$(field .verdict)" own-quota
	is "the throttling of one queue is a lower bound" \
		"$(field .categories.throttle.lower_bound)" true
}

# The task is in the quota's own cgroup, and on a hybrid host in a child in v2.
test_ancestor() {
	groups pod
	quota pod 10000 50000
	mkdir "${MOUNTS[-1]}/$STAGE/pod/app"
	start pod 0 spin 60000
	echo "${background[pod]}" >"${MOUNTS[-1]}/$STAGE/pod/app/cgroup.procs"
	explain pod/app
	stop pod
	is "an ancestor's quota is seen" "$(field .verdict)" own-quota
	between "as most of the loss" \
		"$(field '(.categories.throttle.total_ns | tonumber) / (.stolen_ns | tonumber)')" 0.5 1
}

test_neighbour() {
	groups victim hog
	start hog 0 spin 60000
	start victim 0 spin 60000
	explain victim
	is "with no culprit, run delay is unexplained" "$(field '"\(.verdict) \(.certain)"')" \
		"unexplained false"
	start victim:2 0 spin 60000
	PREFIX=(unshare --pid --fork --mount-proc)
	explain victim
	PREFIX=()
	stop hog victim victim:2
	like "in a PID namespace the total is marked" \
		"$(field '"\(.categories.rundelay | .lower_bound != false) \(.headline)"')" \
		"^true .*(or more|at least|no verdict)"
}

# Each gets a turn of over half a millisecond, so many get none in 20 ms.
test_waits_in_progress() {
	local pids=()

	groups crowd
	start crowd 0 spin 60000
	for _ in {1..150}; do
		"$WORKLOAD" -c "${CPUS[0]}" "${place[@]}" spin 60000 >/dev/null &
		pids+=($!)
	done
	wait_for 60 awk 'END { exit NR < 151 }' "${MOUNTS[-1]}/$STAGE/crowd/cgroup.procs"
	"$IFSTOOL" monitor -q --source procfs --metrics none -G "$STAGE/crowd" -i 20ms -d 200ms \
		-o crowd.csv 2>/dev/null
	kill "${pids[@]}"
	stop crowd
	wait "${pids[@]}"
	run "$IFSTOOL" explain --json crowd.csv
	is "threads that have yet to get the CPU mark the total" \
		"$(field .categories.rundelay.lower_bound)" true
}

# Work, unlike time, does not depend on the host's load.
test_chain() {
	local chain=chain opens

	chain+=$(printf '/c%.0s' {1..300})
	mkdir -p "${MOUNTS[-1]}/$STAGE/$chain"
	prlimit --nofile=40 strace -c -o calls -e openat "$IFSTOOL" monitor -q -r --source procfs \
		--metrics none -G "$STAGE/chain" -i 1h -d 1ms -o chain.csv
	is "a chain deeper than the limit on descriptors is recorded whole" \
		"$("$IFSTOOL" summary --json chain.csv | jq '.cgroups | length')" 301
	opens=$(awk '$NF == "openat" { print $4 }' calls)
	within "files opened for each cgroup and round" $((opens / 301 / 3)) 1 20
}

test_quota
test_ancestor
test_neighbour
test_waits_in_progress
test_chain
finish
