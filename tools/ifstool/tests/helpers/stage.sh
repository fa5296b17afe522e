# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Stages loads in cgroups of its own, records them with each source in $SOURCES
# at once, and answers questions about the recordings. Source lib.sh first.
# Cgroups are named relative to $STAGE.

# shellcheck source=tools/ifstool/tests/helpers/retry.sh
. "$TESTS_DIR/helpers/retry.sh"

WORKLOAD=${WORKLOAD:-$TOP/tools/ifstool/build/tests/workload}
STAGE=ifs-stage-$$
SOURCES=(bpf)

V2=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
V1=$(awk '$3 == "cgroup" && $4 ~ /(^|,)cpu(,|$)/ { print $2; exit }' /proc/mounts)
CPU_MOUNT=${V1:-$V2}
# The hierarchy that the sources follow is last.
MOUNTS=(${V1:+"$V1"} ${V2:+"$V2"})
mapfile -t CPUS < <(awk '/^Cpus_allowed_list/ {
	for (i = split($2, part, ","); i; i--)
		for (cpu = end[split(part[i], end, "-")]; cpu >= end[1]; cpu--)
			print cpu
}' /proc/self/status)

declare -A background monitors truth result

# stage_open: needs root and two CPUs. The stage outweighs all else that runs.
stage_open() {
	[ $EUID -eq 0 ] || skip_all "needs root"
	[ ${#CPUS[@]} -ge 2 ] || skip_all "needs two CPUs"
	[ -w "$CPU_MOUNT" ] || skip_all "needs a writable cgroup hierarchy"
	at_exit stage_close
	groups offstage
	mkfifo "$TMP/ready" "$TMP/never"
	# A guest's root may not have handed the controller down yet.
	[ -n "$V1" ] || [ -e "$V2/$STAGE/cpu.weight" ] ||
		echo +cpu >"$V2/cgroup.subtree_control"
	weight . 10000
}

stage_close() {
	stop "${!background[@]}"
	[ ${#monitors[@]} -eq 0 ] || kill "${monitors[@]}" 2>/dev/null
	find "${MOUNTS[@]/%//$STAGE}" -depth -type d -delete
}

# need_bpf: skips the file where the kernel or the sandbox rules BPF out.
need_bpf() {
	[ -r /sys/kernel/btf/vmlinux ] || skip_all "the kernel has no BTF"
	"$IFSTOOL" monitor --source bpf -G / -d 1ms -o "$TMP/first.csv" 2>"$TMP/why"
	! grep -q "is not permitted" "$TMP/why" || skip_all "$(<"$TMP/why")"
}

# groups NAME...
groups() {
	local name dirs=()

	for name; do
		dirs+=("${MOUNTS[@]/%//$STAGE/$name}")
	done
	mkdir -p "${dirs[@]}"
}

# control NAME: gives NAME, a child of the stage, the cpu controller's files.
control() {
	[ -n "$V1" ] || [ "$1" = . ] ||
		echo +cpu >"$V2/$STAGE/cgroup.subtree_control"
}

# weight NAME WEIGHT: 100 is the default.
weight() {
	control "$1"
	if [ -n "$V1" ]; then
		echo $(($2 * 1024 / 100)) >"$V1/$STAGE/$1/cpu.shares"
	else
		echo "$2" >"$V2/$STAGE/$1/cpu.weight"
	fi
}

# quota NAME QUOTA_US PERIOD_US
quota() {
	control "$1"
	if [ -n "$V1" ]; then
		echo "$3" >"$V1/$STAGE/$1/cpu.cfs_period_us"
		echo "$2" >"$V1/$STAGE/$1/cpu.cfs_quota_us"
	else
		echo "$2 $3" >"$V2/$STAGE/$1/cpu.max"
	fi
}

# throttled_ns NAME: by the scheduler's own count.
throttled_ns() {
	awk '$1 == "throttled_time" { print $2 }
	     $1 == "throttled_usec" { print $2 "000" }' \
		"$CPU_MOUNT/$STAGE/$1/cpu.stat"
}

# move_into CGROUP: moves the calling shell, which had better be a subshell.
move_into() {
	local mount

	for mount in "${MOUNTS[@]}"; do
		echo $BASHPID >"$mount/$STAGE/$1/cgroup.procs"
	done
}

# Sets $place for NAME and CPU, which is 0, 1 or "any". A real-time task stays
# out of a hybrid host's cpu hierarchy, where it may have no budget, and
# turns real-time first, or the stage would starve it on its way there.
place() {
	local mount mounts=("${MOUNTS[@]}")

	place=(-l "${MOUNTS[-1]}/$STAGE/offstage")
	# Leaving takes a kernel mutex, which an injected wait must not include.
	[ "$3" != inject ] || place=()
	[ "$3" != -f ] || mounts=("${MOUNTS[-1]}") place+=(-f "$4")
	[ "$2" = any ] || place+=(-c "${CPUS[$2]}")
	for mount in "${mounts[@]}"; do
		place+=(-g "$mount/$STAGE/$1")
	done
}

# play NAME CPU LOAD...: runs it, and keeps its report as ${truth[NAME KEY]}.
play() {
	local pair

	place "$@"
	for pair in $("$WORKLOAD" "${place[@]}" "${@:3}"); do
		truth[$1 ${pair%=*}]=${pair#*=}
	done
}

# start NAME[:TAG] CPU LOAD...: the same in the background, until stop. A load
# that ends in good order leaves its report in $TMP/report-NAME[:TAG].
start() {
	local ready

	exec {ready}<>"$TMP/ready"
	place "${1%:*}" "${@:2}"
	"$WORKLOAD" "${place[@]}" -r "$TMP/ready" "${@:3}" >"$TMP/report-${1//\//-}" &
	background[$1]=$!
	read -rt 60 -u "$ready"
	exec {ready}<&-
}

# stop NAME[:TAG]...
stop() {
	local name

	for name; do
		kill "${background[$name]}"
		wait "${background[$name]}"
		unset "background[$name]"
	done 2>/dev/null
}

# record OPTION...: starts the monitors, and waits for their first samples.
record() {
	local source

	for source in "${SOURCES[@]}"; do
		rm -f "$TMP/$source.csv"
		"${MONITOR_PREFIX[@]}" "$IFSTOOL" monitor -q --source "$source" \
			-d 1h -o "$TMP/$source.csv" "$@" &
		monitors[$source]=$!
	done
	for source in "${SOURCES[@]}"; do
		while [ ! -s "$TMP/$source.csv" ] && kill -0 "${monitors[$source]}"; do
			pause 0.05
		done
		[ -s "$TMP/$source.csv" ] || { fail "$source: monitor starts" && finish; }
	done
}

# pause SECONDS: without a fork, which is slow under emulation.
pause() {
	read -rt "$1" <>"$TMP/never" || true
}

# cut_recording: stops the monitors and reads their captures into $result:
#   SOURCE CGROUP CATEGORY total_ns|events|max_ns
#   SOURCE CGROUP CATEGORY by CULPRIT
cut_recording() {
	local source key value

	result=()
	kill "${monitors[@]}"
	for source in "${SOURCES[@]}"; do
		wait "${monitors[$source]}" || fail "$source: monitor exits 0"
		while IFS=$'\t' read -r key value; do
			result[$source $key]=$value
		done < <("$IFSTOOL" explain --json "$TMP/$source.csv" |
			jq -r --arg stage "$STAGE/" '
			def short: ltrimstr("/") | ltrimstr($stage);
			(.cgroup | short) as $c |
			(.categories | to_entries[] | .key as $cat | .value // {} |
				to_entries[] | "\($c) \($cat) \(.key)\t\(.value)"),
			# A culprit has a row for each way in which it took time.
			(.culprits | group_by(.category, .name)[] |
				"\($c) \(.[0].category) by \(.[0].name | short)\t\(map(.ns | tonumber) | add)")')
	done
	monitors=()
}

# permille PART WHOLE: prints nothing, which no range holds, if one is absent.
permille() {
	[ -z "$1" ] || [ "${2:-0}" -eq 0 ] || echo $(($1 * 1000 / $2))
}

# within NAME VALUE LOW HIGH: between, for integers, and showing the value.
within() {
	if [ -n "$2" ] && [ "$2" -ge "$3" ] && [ "$2" -le "$4" ]; then
		pass "$1 ($2)"
	else
		fail "$1" "expected: $3 to $4" "actual:   $2"
	fi
}

# measures SOURCE CGROUP CATEGORY TRUE_NS PERCENT
measures() {
	within "$1: $3 of $2, per mille of the truth" \
		"$(permille "${result[$1 $2 $3 total_ns]}" "$4")" \
		$((1000 - $5 * 10)) $((1000 + $5 * 10))
}

# brackets SOURCE CGROUP CATEGORY KEY: within 5% of the load's own two figures.
brackets() {
	local outer

	outer=$(permille "${truth[$2 outer_$4]}" "${truth[$2 $4]}")
	within "$1: $3 of $2, per mille of the truth" \
		"$(permille "${result[$1 $2 $3 total_ns]}" "${truth[$2 $4]}")" \
		950 $((outer + 50))
}

# blames SOURCE CGROUP CATEGORY CULPRIT LOW HIGH: in per mille of the total.
blames() {
	within "$1: $3 of $2, per mille blamed on $4" \
		"$(permille "${result[$1 $2 $3 by $4]:-0}" \
			"${result[$1 $2 $3 total_ns]}")" "$5" "$6"
}

# Prints its path. The package of redis's tools has the server too, under another name.
redis_server() {
	ln -sf "$(command -v redis-check-rdb)" "$TMP/redis-server" && echo "$TMP/redis-server"
}
