#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Live: whatever cgroups do, each wait reaches exactly one series. With no
# arguments it tests BPF; otherwise they are a source and its tests.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"

stage_open
SOURCE=${1:-bpf}
SOURCES=("$SOURCE")
[ "$SOURCE" != bpf ] || need_bpf
cd "$TMP" || exit
groups hog

# follow NAME INTERVAL [OPTION]...: exports and records it, and all below it.
follow() {
	groups "$1"
	rm -f page
	"$IFSTOOL" export --source "$SOURCE" -G "$STAGE/$1" --metrics none \
		--textfile page -i "$2" "${@:3}" 2>export.log &
	exporter=$!
	record -G "$STAGE/$1" -r -i "$2" --metrics none 2>monitor.log
	wait_for 60 test -s page
}

unfollow() {
	stop_process "$exporter"
	cut_recording
}

ns() {
	awk '{ printf "%.0f\n", $1 * 1e9 }'
}

# exported [NAME]: run delay in ns, of one series or of all.
exported() {
	total page ifs_lost_seconds_total "${1:+cgroup=.$STAGE/$1\".*}rundelay" | ns
}

# own_time [NAME]: the same in the capture.
own_time() {
	"$IFSTOOL" summary --json "$SOURCE.csv" | jq --arg name "${1:+$STAGE/$1}" '
		[.cgroups[] | select($name == "" or .cgroup == $name) |
			.categories.rundelay.self_ns // 0 | tonumber] | add'
}

# agrees NAME NS LEAST_NS [MOST_NS]: within 2% of the truth.
agrees() {
	within "$1" "$2" $(($3 * 98 / 100)) $((${4:-$3} * 102 / 100))
}

# shows NAME CGROUP LOAD: both have that load's wait under CGROUP, or in all.
shows() {
	agrees "$1: export" "$(exported "$2")" "${truth[$3 wait_ns]}" "${truth[$3 outer_wait_ns]}"
	agrees "$1: monitor -r" "$(own_time "$2")" "${truth[$3 wait_ns]}" "${truth[$3 outer_wait_ns]}"
}

remove() {
	rmdir "${MOUNTS[@]/%//$STAGE/$1}"
}

test_inner() {
	local rows

	groups one/svc/init one/hog
	follow one 200ms --top 0
	start one/hog 0 spin 60000
	play one/svc 0 spin 600
	start one/svc 0 spin 60000
	rows=$("$IFSTOOL" top --source "$SOURCE" -G "$STAGE/one" --leaves --json -i 600ms 2>/dev/null |
		jq -c '.cgroups | map({(.cgroup | sub(".*/"; "")): .}) | add')
	stop one/svc one/hog
	unfollow
	is "top --leaves has the parent's own tasks, and who holds them up" \
		"$(jq -r '.svc | "\(.own) \(.culprit)"' <<<"$rows")" "true $STAGE/one/hog"
	is "the hog has taken some of that, and no more" \
		"$(jq '.hog.taken_ms_per_s / .svc.rundelay_ms_per_s | . > 0 and . < 1.02' <<<"$rows")" true
	is "a parent with no time of its own has no row" "$(jq .one <<<"$rows")" null
	agrees "export has them too" "$(exported one/svc)" \
		"${result[$SOURCE one/svc rundelay total_ns]}"
	agrees "and what the hog took from them" \
		"$(total page ifs_taken_seconds_total one/hog | ns)" \
		"${result[$SOURCE one/svc rundelay by one/hog]}"
	agrees "with the culprit, though it is not among the worst victims" \
		"$(total page ifs_culprit_seconds_total "one/svc.*rundelay.*culprit=.$STAGE/one/hog" | ns)" \
		"${result[$SOURCE one/svc rundelay by one/hog]}"
}

test_between_readings() {
	groups two/ci/runner
	follow two 1h
	groups two/ci/job
	start hog 0 spin 60000
	play two/ci/job 0 spin 500
	stop hog
	remove two/ci/job
	unfollow
	shows "a job that no reading saw counts in its parent" two/ci two/ci/job
	agrees "with its culprit" \
		"$(total page ifs_culprit_seconds_total "two/ci.*rundelay.*culprit=.$STAGE/hog" | ns)" \
		"${result[$SOURCE two/ci rundelay by hog]}"
}

test_last_interval() {
	groups three/svc
	follow three 1h
	start hog 0 spin 60000
	play three/svc 0 spin 500
	stop hog
	remove three/svc
	groups three/svc
	unfollow
	shows "a cgroup that is made again keeps its last interval" three/svc three/svc
}

test_depth() {
	local deep=four

	deep+=$(printf '/d%.0s' {1..100})
	groups "$deep"
	record -G "$STAGE/four" -i 1h --metrics none
	start hog 0 spin 60000
	play "$deep" 0 spin 500
	stop hog
	cut_recording
	agrees "a task 100 levels down counts" "${result[$SOURCE four rundelay total_ns]}" \
		"${truth[$deep wait_ns]}" "${truth[$deep outer_wait_ns]}"

	record -G "$STAGE/hog" -i 1h --metrics none
	start "$deep" 0 spin 60000
	play hog 0 spin 300
	stop "$deep"
	cut_recording
	like "and is named by an ancestor when it takes time" \
		"$("$IFSTOOL" explain --json "$SOURCE.csv" | jq -r '.culprits[0].name')" "^$STAGE/four/d/d/"
}

# Containers in v1 alone, whose tasks v2 has in the runtime's service.
test_hybrid() {
	local name pids=()

	if [ ${#MOUNTS[@]} -ne 2 ]; then
		skip "a task in both hierarchies counts once" "the host is not hybrid"
		return
	fi
	mkdir -p "$V2/$STAGE/five/runtime" "$V1/$STAGE/five/"{a,b/below}
	follow five 200ms --level 1
	for name in a b/below; do
		"$WORKLOAD" -c "${CPUS[0]}" -g "$V2/$STAGE/five/runtime" \
			-g "$V1/$STAGE/five/$name" spin 1500 >/dev/null &
		pids+=($!)
	done
	wait "${pids[@]}"
	unfollow
	agrees "a task in both hierarchies counts once: export" "$(exported)" \
		"${result[$SOURCE five rundelay total_ns]}"
	agrees "and monitor -r" "$(own_time)" "${result[$SOURCE five rundelay total_ns]}"
	for name in a b; do
		agrees "container $name has its own" "$(exported "five/$name")" \
			"${result[$SOURCE five/$name rundelay total_ns]}"
	done
}

# move TASK NAME: quietly, since the cgroup may be gone.
move() {
	local mount

	for mount in "${MOUNTS[@]}"; do
		echo "${background[$1]}" >"$mount/$STAGE/$2/cgroup.procs"
	done 2>/dev/null
}

# Only v1 can rename, which on a hybrid host makes a cgroup of v1 alone.
churn() {
	local step name names=(six) tasks=(six:1 six:2 six:3)

	for ((step = 0; step < ${CHURN_STEPS:-150}; step++)); do
		name=${names[RANDOM % ${#names[@]}]}
		case $((RANDOM % 6)) in
		0 | 1) names+=("$name/$((RANDOM % 3))") && groups "${names[-1]}" ;;
		2) [ "$name" = six ] || remove "$name" ;;
		3) [ "$name" = six ] || [ -z "$V1" ] || mv -T "$V1/$STAGE/$name"{,".$step"} ;;
		*) move "${tasks[RANDOM % 3]}" "$name" ;;
		esac 2>/dev/null
		pause 0.01
	done
}

test_churn() {
	local task

	follow six 100ms
	for task in 1 2 3; do
		start "six:$task" 0 spin 60000
	done
	RANDOM=14
	churn
	stop six:{1..3}
	unfollow
	within "under churn: cgroups recorded" "$("$IFSTOOL" summary --json "$SOURCE.csv" |
		jq '.cgroups | length')" 5 200
	agrees "all exported series add up to the root's total" "$(exported)" \
		"${result[$SOURCE six rundelay total_ns]}"
	agrees "and so do the capture's own times" "$(own_time)" \
		"${result[$SOURCE six rundelay total_ns]}"
	is "the page is sound" "$(page_faults page)" ""
}

[ $# -gt 0 ] || set -- bpf inner between_readings last_interval depth hybrid churn
for test in "${@:2}"; do
	"test_$test"
done
finish
