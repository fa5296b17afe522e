# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # run, in lib.sh, sets $out and $status
# Planted causes for explain and watch, for each source in $SOURCES.

# shellcheck source=tools/ifstool/tests/helpers/scenes.sh
. "$TESTS_DIR/helpers/scenes.sh"

plant_crowded() {
	groups hog
	start hog 0 spin $FOREVER_MS
	play crowded 0 spin 800
	stop hog
}

plant_limited() {
	quota limited 10000 50000
	play limited 0 spin 800
}

plant_threaded() {
	start threaded:1 0 spin $FOREVER_MS
	start threaded:2 0 spin $FOREVER_MS
	play threaded 0 spin 800
	stop threaded:1 threaded:2
}

plant_stormed() {
	load_module
	echo "storm us=1500 period_us=3000 cpu=${CPUS[0]}" >$INJECT/run
	play stormed 0 spin 1000
	echo calm >$INJECT/run
}

plant_locked() {
	load_module
	groups holder
	start holder 1 inject $INJECT/run "hold mutex us=50000 waiters=1 count=16 sleep=1"
	inject locked 0 "wait mutex count=16"
	stop holder
}

# The control runs, so there is something to measure. Being real-time, it is
# safe from whatever else the machine is doing. It runs little, because emulated
# ticks alone take nearly the 5% of its CPU time from which a cause counts.
plant_calm() {
	play calm 1 -f 1 nap 10 200000 3000
}

# says SOURCE CGROUP VERDICT HEADLINE
says() {
	run "$IFSTOOL" explain --json "$TMP/$1.csv" -G "$STAGE/$2" \
		--from "${truth[$2 from]}" --to "${truth[$2 to]}"
	out=$(jq -r '. as $all | "\(.verdict) \(.certain): \(.headline)",
		([.culprits | group_by(.category)[] | (map(.ns | tonumber) | add) ==
			($all.categories[.[0].category].total_ns | tonumber)] | all)' <<<"$out")
	like "$1: $2 is $3" "${out%$'\n'*}" "^$3 true: $4"
	is "$1: $2: culprits, other and unknown add up" "${out#*$'\n'}" true
}

judge_verdict() {
	local most='([5-9][0-9]|100)%'

	case $2 in
	crowded) says "$@" neighbour "$STAGE/hog took $most of the .* that $STAGE/crowded lost$" ;;
	limited) says "$@" own-quota "its CPU quota took $most" ;;
	threaded) says "$@" own-threads "its own threads took $most" ;;
	stormed) says "$@" interrupts "IRQ $(<$INJECT/storm_irq) \(ifs_storm\) took $most" ;;
	locked) says "$@" locks ".* for kernel locks, $most of it behind $STAGE/holder$" ;;
	calm) says "$@" quiet "quiet: " ;;
	esac
}

# now KEY: notes the time in $truth.
now() {
	local time=$EPOCHREALTIME

	TZ=UTC printf -v "truth[$1]" '%(%FT%T)T.%s' "${time%.*}" "${time#*.}"
}

# verdicts CGROUP...: each plays its scene, in one recording.
verdicts() {
	local name source options=()

	groups "$@"
	for name; do
		options+=(-G "$STAGE/$name")
	done
	record -i 200ms --metrics none "${options[@]}"
	for name; do
		now "$name from"
		"plant_$name"
		sleep 0.2
		now "$name to"
	done
	cut_recording
	for source in "${SOURCES[@]}"; do
		for name; do
			judge_verdict "$source" "$name"
		done
	done
}

start_watch() {
	"$IFSTOOL" watch --source "$1" -G "$STAGE/stalled" -G "$STAGE/spared" \
		--trigger 'rundelay>15ms' --before 500ms --after 300ms --metrics none \
		-o "$TMP/spikes-$1" >"$TMP/saved-$1" 2>"$TMP/said-$1" &
	background[watch $1]=$!
	wait_for 120 grep -qs -e watching -e cannot "$TMP/said-$1"
}

all_name_staller() {
	local source

	for source in "${SOURCES[@]}"; do
		grep -q "$STAGE/staller took" "$TMP/said-$source" || return
	done
}

judge_stall() {
	local file found=

	while [ -z "$found" ] && read -r file; do
		found=$("$IFSTOOL" explain --json "$file" | jq -r --arg name "$STAGE/staller" '
			select(.culprits[0].name == $name) |
			"\(.verdict) \(.spike.culprits[0].ns | tonumber / 1e6)"')
	done <"$TMP/saved-$1"
	is "$1: explain names the cgroup that stalled it, now removed" "${found% *}" neighbour
	between "$1: and blames it for the 20 ms, and its exit" "${found#* }" 15 1000
	unlike "$1: the cgroup that lost nothing has no capture" "$(ls "$TMP/spikes-$1")" spared
	[ -n "$found" ] || diag "$(<"$TMP/said-$1")"
}

# One stall, by a process that exits and whose cgroup is removed at once. A busy
# machine can cause a longer one beside it, which rightly gets the verdict: only
# then is it played again.
stall() {
	local _ source

	groups stalled spared
	for source in "${SOURCES[@]}"; do
		start_watch "$source"
	done
	start stalled 0 spin $FOREVER_MS
	for _ in 1 2 3; do
		groups staller
		sleep 0.6
		"$WORKLOAD" -g "${MOUNTS[-1]}/$STAGE/staller" -f 1 -c "${CPUS[0]}" spin 20 >/dev/null
		rmdir "${MOUNTS[@]/%//$STAGE/staller}"
		! wait_for 5 all_name_staller || break
		grep -q fired "$TMP"/said-* || break
	done
	stop "${SOURCES[@]/#/watch }" stalled
	for source in "${SOURCES[@]}"; do
		judge_stall "$source"
	done
}

# explain, top and export, each measuring for itself.
live_commands() {
	local options=(--source "$1" -d 1s)

	groups hog crowded
	start hog 0 spin $FOREVER_MS
	start crowded 0 spin $FOREVER_MS
	run "$IFSTOOL" explain -G "$STAGE/crowded" "${options[@]}" --metrics cpu
	like "$1: explain -G names the hog" "$status $out" "^0 $STAGE/hog took"
	like "$1: and shows the intp metrics" "$out" $'\ncpu +[0-9.]+% +0\.[0-9]+ CPUs'
	run "$IFSTOOL" top -G "$STAGE" "${options[@]}" --json --filter hog
	between "$1: top, the hog takes half of a CPU" \
		"$(jq -s '.[0].cgroups[0].taken_ms_per_s' <<<"$out")" 150 700
	run "$IFSTOOL" export -G "$STAGE" "${options[@]}" --metrics none --textfile "$TMP/live.prom"
	between "$1: export names the pair" "$(awk -v pair="cgroup=\"$STAGE/crowded\",category=\"rundelay\",kind=\"cgroup\",culprit=\"$STAGE/hog\"" \
		'index($1, pair) { print $2 }' "$TMP/live.prom")" 0.15 2
	stop hog crowded
}
