# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # run, in lib.sh, sets $out and $status
# Waits in progress, tenants of many cgroups and shared quotas, for the one source
# in $SOURCES.

# shellcheck source=tools/ifstool/tests/helpers/verdicts.sh
. "$TESTS_DIR/helpers/verdicts.sh"

# explain CGROUP OPTION...: leaves its JSON in $TMP/said.
explain() {
	"$IFSTOOL" explain --json --source "${SOURCES[0]}" -G "$STAGE/$1" --metrics none \
		"${@:2}" | sed "s|$STAGE/||g" >"$TMP/said"
}

said() {
	jq -r "$1" "$TMP/said"
}

used_us() {
	grep -oP '^usage_usec \K.*' "$V2/$STAGE/$1/cpu.stat"
}

is_in_debt() {
	[ "$(used_us starved)" -ge 1500 ]
}

# At these weights the victim pays for each millisecond with ten seconds. Its first
# turn may be cut short, and then it is soon owed another.
starve() {
	groups starved glutton
	weight starved 1
	weight glutton 10000
	start glutton 0 spin $FOREVER_MS
	start starved 0 spin $FOREVER_MS
	wait_for 30 is_in_debt
	pause 0.3
}

# The wait begins before any command does.
starved() {
	local ran waited name=${SOURCES[0]}

	starve
	ran=$(ran_ns starved) waited=$(waited_ns "${background[starved]}")
	explain starved -d 1s
	is "$name: a starved cgroup has a neighbour" \
		"$(said '"\(.verdict) \(.certain) \(.culprits[0].name)"')" "neighbour true glutton"
	within "$name: and lost the span, per mille" \
		"$(said '(.stolen_ns | tonumber) / .duration_s / 1e6 | round')" 950 1050
	run "$IFSTOOL" watch --source "$name" -G "$STAGE/starved" --trigger 'rundelay>200ms' \
		--before 300ms --after 300ms -n 1 -d 5 --metrics none -o "$TMP/starved"
	like "$name: a trigger fires during the wait" "$err" "glutton took"

	record -i 100ms --metrics none -G "$STAGE/starved"
	pause 0.5
	is "$name: the victim has not run all along" "$(ran_ns starved)" "$ran"
	stop glutton
	pause 0.3
	waited=$(($(waited_ns "${background[starved]}") - waited))
	cut_recording
	stop starved
	is "$name: no counter falls" \
		"$("$IFSTOOL" summary --json "$TMP/$name.csv" | jq '.. | .resets? // empty')" 0
	is "$name: the histogram has one long event, of the wait's full length" \
		"$("$IFSTOOL" summary --json "$TMP/$name.csv" | jq -r --argjson ns "$waited" '
			[.. | .rundelay?.buckets[]? | select((.low_ns | tonumber) > 4e8) |
			 "\(.count) \((.low_ns | tonumber) <= $ns and (.high_ns | tonumber) > $ns * 0.95)"] |
			join(",")')" "1 true"
	"$IFSTOOL" explain --json "$TMP/$name.csv" >"$TMP/said"
	within "$name: nothing counts twice: its loss and its CPU time, per mille of the span" \
		"$(said '((.categories.rundelay.total_ns | tonumber) + (.cpu_ns | tonumber)) /
			.duration_s / 1e6 | round')" 950 1050
}

lasting_leaves() {
	local i

	for ((i = 0; i < $2; i++)); do
		start "$1/team/$i" 0 nap 1000000 $(($2 * 4000)) 2000
	done
}

# The runner stays on the other CPU.
short_leaves() {
	local job=0 dirs

	while [ ! -e "$TMP/enough" ]; do
		dirs=("${MOUNTS[@]/%//$STAGE/$1/team/$((job++))}")
		mkdir "${dirs[@]}"
		"$WORKLOAD" -c "${CPUS[0]}" "${dirs[@]/#/-g}" spin "$2" >/dev/null
		rmdir "${dirs[@]}"
	done
	echo "$job" >"$TMP/jobs"
}

# branch lasting COUNT SECONDS | branch short JOB_MS SECONDS
# The victim is always runnable, so the truth is the rivals' CPU time.
branch() {
	local tenant=tenant-$1-$2 name=tenant-$1-$2/team tenant_us other_us runner

	groups "$tenant/team" busy bystander
	weight bystander 30
	rm -f "$TMP/enough"
	if [ "$1" = short ]; then
		# Emulated jobs take so long to start that it would outdo them all.
		[ "${SOURCES[0]}" != kernel ] || weight bystander 3
		short_leaves "$tenant" "$2" &
		runner=$!
	else
		# shellcheck disable=SC2046 # a name each
		groups $(seq -f "$tenant/team/%.0f" 0 $(($2 - 1)))
		lasting_leaves "$tenant" "$2"
		[ "$2" -gt 1 ] || name+=/0
	fi
	start busy 0 spin $FOREVER_MS
	start bystander 0 spin $FOREVER_MS
	record -i 500ms --metrics none -G "$STAGE/busy"
	tenant_us=$(used_us "$tenant") other_us=$(used_us bystander)
	pause "$3"
	tenant_us=$(($(used_us "$tenant") - tenant_us)) other_us=$(($(used_us bystander) - other_us))
	cut_recording
	: >"$TMP/enough"
	[ -z "$runner" ] || { wait "$runner" && diag "$(<"$TMP/jobs") jobs"; }
	stop busy bystander
	[ ${#background[@]} -eq 0 ] || kill "${background[@]}"
	stop "${!background[@]}"
	"$IFSTOOL" explain --json "$TMP/${SOURCES[0]}.csv" | sed "s|$STAGE/||g" >"$TMP/said"
	is "${SOURCES[0]}: $1 $2: the branch is named" "$(said '.culprits[0].name')" "$name"
	within "${SOURCES[0]}: $1 $2: with its share, in points from the truth" \
		"$(($(said '100 * (.culprits[0].ns | tonumber) /
			(.categories.rundelay.total_ns | tonumber) | round') -
			100 * tenant_us / (tenant_us + other_us)))" -10 10
	run "$IFSTOOL" diff --json -b "$TMP/${SOURCES[0]}.csv" -c "$TMP/${SOURCES[0]}.csv"
	is "${SOURCES[0]}: $1 $2: and so it is in a comparison" \
		"$(jq -r 'first(.. | .culprits?[]? | select(.name | test("tenant")) | .name)' <<<"$out")" \
		"/$STAGE/$name"
}

sidecar() {
	local name=${SOURCES[0]} file

	groups pod/app pod/sidecar
	quota pod 30000 100000
	[ -n "$V1" ] || echo +cpu >"$V2/$STAGE/pod/cgroup.subtree_control"
	start pod/app 0 nap 1000000 5000 100
	start pod/sidecar 1 spin $FOREVER_MS
	explain pod/app -d 1s
	like "$name: a sibling spent the quota" "$(said '"\(.verdict): \(.headline)"')" \
		"^shared-quota: pod/sidecar took .* by spending the CPU quota of pod \(a limit of 0.3 CPUs\)"
	file=$(said '.actions[0].file | sub("pod/"; "'"$STAGE"'/pod/")')
	is "$name: the advice has this host's file and its value" "$(<"$file")" "$(said '.actions[0].from')"
	explain pod/sidecar -d 1s
	is "$name: for the spender the quota is its own trouble" "$(said .verdict)" own-quota
	stop pod/app pod/sidecar
}

# as NAME ARGUMENTS OF start...: a load that goes by another name.
as() {
	ln -sf "$WORKLOAD" "$TMP/$1"
	WORKLOAD=$TMP/$1 start "${@:2}"
}

threads() {
	local name=${SOURCES[0]}

	groups service near far
	as requests service:1 0 nap 1000000 1000 1000
	as compactor service:2 1 spin $FOREVER_MS
	renice -n 19 -p "${background[service:2]}" >/dev/null
	as miner near 0 spin $FOREVER_MS
	start far 1 spin $FOREVER_MS
	explain service -d 1s
	is "$name: a niced thread does not decide, and threads and processes have names" \
		"$(said '[.culprits[0] | .name, .processes[0].name] + [.threads[] | .name, .background] | join(" ")')" \
		"near miner requests false compactor true"
	explain service -d 1s --source bpf --thread 'comp*'
	is "--thread narrows it" "$(said '[.culprits[0].name, .threads[].name] | join(" ")')" "far compactor"
	run "$IFSTOOL" explain -G "$STAGE/service" -d 200ms --thread nobody
	like "a thread that is not there is an error" "$status $err" "^2 .*no thread called 'nobody'"
	run "$IFSTOOL" explain -G "$STAGE/service" -d 1s
	within "explain fits a screen" "$(fold <<<"$out" | wc -l)" 10 24
	run "$IFSTOOL" explain -G "$STAGE/sevrice"
	like "a name that is not found suggests a near one" "$err" "did you mean $STAGE/service"
	stop service:1 service:2 near far
}
