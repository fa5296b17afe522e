# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # run, in lib.sh, sets $out and $status
# Planted causes for explain and watch, for each source in $SOURCES.

# shellcheck source=tools/ifstool/tests/helpers/scenes.sh
. "$TESTS_DIR/helpers/scenes.sh"

TRIGGER_NS=15000000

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
	rm -rf "$TMP/spikes-$1" "$TMP/said-$1"
	"$IFSTOOL" watch --source "$1" -G "$STAGE/stalled" -G "$STAGE/spared" \
		--trigger "rundelay>${TRIGGER_NS}ns" --before 500ms --after 300ms --metrics none \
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

# judge_stall SOURCE LOW_NS HIGH_NS
judge_stall() {
	local file found=

	while [ -z "$found" ] && read -r file; do
		found=$("$IFSTOOL" explain --json "$file" | jq -r --arg name "$STAGE/staller" '
			select(.culprits[0].name == $name) |
			"\(.verdict) \(.spike.culprits[0].ns)"')
	done <"$TMP/saved-$1"
	unless_stalled $TRIGGER_NS \
		is "$1: explain names the cgroup that stalled it, now removed" "${found% *}" neighbour
	unless_stalled $TRIGGER_NS within "$1: and blames it for the 20 ms and its exit, $2 to $3 ns" \
		"${found#* }" $(($2 * 95 / 100)) $(($3 * 105 / 100))
	unlike "$1: the cgroup that lost nothing has no capture" "$(ls "$TMP/spikes-$1")" spared
	[ -n "$found" ] || diag "$(<"$TMP/said-$1")"
}

# The longest time that the victim lost, by its own clock, to anything but a
# staller that ran for NS.
unplanted_ns() {
	local beside second

	beside=$(($(reported "$TMP/report-stalled" longest_ns) - $1))
	second=$(reported "$TMP/report-stalled" second_ns)
	echo $((beside > second ? beside : second))
}

# One stall, by a process that exits and whose cgroup is removed at once. It
# takes at least the CPU time of its load, and at most all that the victim waits.
# Another stall that reaches the trigger may rightly get the verdict.
play_stall() {
	local source waited staller=${MOUNTS[-1]}/$STAGE/staller used_us

	groups stalled spared staller
	for source in "${SOURCES[@]}"; do
		start_watch "$source"
	done
	start stalled 0 witness 0
	sleep 0.6
	waited=$(waited_ns "${background[stalled]}")
	"$WORKLOAD" -g "$staller" -f 1 -c "${CPUS[0]}" spin 20 >"$TMP/staller"
	used_us=$(grep -soP '^usage_usec \K.*' "$staller/cpu.stat")
	rmdir "${MOUNTS[@]/%//$STAGE/staller}"
	pause 0.05
	waited=$(($(waited_ns "${background[stalled]}") - waited))
	stop stalled
	wait_for 5 all_name_staller
	stop "${SOURCES[@]/#/watch }"
	stall_ns=$(unplanted_ns $((${used_us:-20000} * 1000)))
	for source in "${SOURCES[@]}"; do
		judge_stall "$source" "$(reported "$TMP/staller" cpu_ns)" "$waited"
	done
}

# aside COMMAND...: with this shell and all it starts off the victims' CPU.
aside() {
	local all=${CPUS[*]}

	taskset -pc "${CPUS[1]}" $$ >/dev/null
	"$@"
	taskset -pc "${all// /,}" $$ >/dev/null
}

stall() {
	aside retrying play_stall
}

# beside_hog COMMAND...: runs it. Leaves in $hog_ms how long the hog ran meanwhile,
# and in $other_ms how long neither it nor its victim did.
beside_hog() {
	local start_us=${EPOCHREALTIME/./} hog victim

	hog=$(ran_ns hog) victim=$(ran_ns crowded)
	aside run "$@"
	hog_ms=$((($(ran_ns hog) - hog) / 1000000))
	victim=$((($(ran_ns crowded) - victim) / 1000000))
	other_ms=$(((${EPOCHREALTIME/./} - start_us) / 1000 - hog_ms - victim))
}

# explain, top and export, each measuring for itself.
live_commands() {
	local options=(--source "$1" -d 1s) hog_ms other_ms

	groups hog crowded
	start hog 0 spin $FOREVER_MS
	start crowded 0 spin $FOREVER_MS
	run "$IFSTOOL" explain -G "$STAGE/crowded" "${options[@]}" --metrics cpu --verbose
	like "$1: explain -G names the hog" "$status $out" "^0 $STAGE/hog took"
	like "$1: and shows the intp metrics" "$out" $'\ncpu +[0-9.]+% +0\.[0-9]+ CPUs'
	beside_hog "$IFSTOOL" top -G "$STAGE" "${options[@]}" --json --filter hog
	within "$1: top, the hog takes half of a CPU, give or take others' $other_ms ms" \
		"$(jq -s '.[0].cgroups[0].taken_ms_per_s | round' <<<"$out")" \
		$((475 - other_ms)) $((525 + other_ms))
	beside_hog "$IFSTOOL" export -G "$STAGE" "${options[@]}" --metrics none \
		--textfile "$TMP/live.prom"
	within "$1: export names the pair, for a second of the hog's $hog_ms ms" \
		"$(awk -v pair="[{]cgroup=\"$STAGE/crowded\",.*category=\"rundelay\",kind=\"cgroup\",culprit=\"$STAGE/hog\"" \
			'$1 ~ pair { printf "%d", $2 * 1000 }' "$TMP/live.prom")" \
		$((475 - other_ms)) $((hog_ms * 105 / 100 + other_ms))
	stop hog crowded
}
