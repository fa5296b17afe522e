# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # run, in lib.sh, sets $out and $status
# Waits for a disk and for memory, with each source in $SOURCES. The truth is the
# load's own time asleep, and the cgroup's pressure files.

# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/resources.sh
. "$TESTS_DIR/helpers/resources.sh"

# says SOURCE CGROUP FILTER: of the last recording.
says() {
	"$IFSTOOL" explain --json -G "$STAGE/$2" "$TMP/$1.csv" | jq -r "$3" | sed "s|$STAGE/||g"
}

is_coarse() {
	[ "$1" = procfs ]
}

# The controls sleep for as long, one of them in io_uring, which PSI takes for I/O.
io_limit() {
	local source psi_us

	tenants reader napper ring
	data_file small 24
	limit_io reader read 50
	start ring 1 ring 60000
	record -i 200ms --metrics none -G "$STAGE/reader" -G "$STAGE/napper" -G "$STAGE/ring"
	start napper 1 nap 1000000 20000 0
	psi_us=$(pressure_us reader io)
	play reader 0 read "$DATA/small" 60
	psi_us=$(($(pressure_us reader io) - psi_us))
	cut_recording
	stop napper ring
	for source in "${SOURCES[@]}"; do
		is_coarse "$source" || measures "$source" reader iowait "${truth[reader sleep_ns]}" 5
		measures "$source" reader iowait $((psi_us * 1000)) 10
		like "$source: its I/O limit is named, with its value" \
			"$(says "$source" reader '"\(.verdict): \(.headline)"')" \
			"^own-io-limit: its I/O limit took .*\(riops=50 on "
		is "$source: naps and an idle ring are no wait for a disk" \
			"$(says "$source" napper '.categories.iowait.total_ns') $(
				says "$source" ring '.categories.iowait.total_ns | tonumber < 2e7')" "0 true"
	done
	run "$IFSTOOL" diff --json -G "$STAGE/reader" --fail-if 'lost.time<+10%' --point \
		-b "$TMP/${SOURCES[0]}.csv" -c "$TMP/${SOURCES[0]}.csv"
	is "diff can fail on lost time" "$status" 1
	like "a report leads with it" \
		"$("$IFSTOOL" report -G "$STAGE/reader" "$TMP/${SOURCES[0]}.csv" -o - 2>/dev/null |
			grep -o '[0-9.]* m\?s lost in\|largest part is [a-z]*' | xargs)" "lost in .*part is iowait"
}

# The limit has held every request since before the recording. PSI is blind to AIO.
held_aio() {
	local source

	tenants async
	limit_io async read 20
	(
		move_into async
		exec fio --thread --name=load --filename="$DATA/small" --rw=randread --direct=1 \
			--ioengine=libaio --time_based --runtime=600 --minimal \
			--status-interval=250ms >"$TMP/fio"
	) &
	background[async]=$!
	wait_for 60 test -s "$TMP/fio"
	record -i 200ms --metrics none -G "$STAGE/async"
	pause 2
	cut_recording
	stop async
	for source in "${SOURCES[@]}"; do
		! is_coarse "$source" || continue
		within "$source: AIO waits for its limit all the time, per mille" \
			"$(says "$source" async '(.categories.iowait.total_ns | tonumber) /
				.duration_s / 1e6 | floor')" 850 1050
		is "$source: and that is the verdict" "$(says "$source" async .verdict)" own-io-limit
	done
}

memory_limit() {
	local source stalled_ns slept_ns

	tenants cramped roomy
	data_file small 24
	data_file spare 8
	limit_memory cramped 12
	limit_memory roomy 64
	play cramped 0 scan "$DATA/small" 1
	play roomy 0 scan "$DATA/spare" 1
	record -i 200ms --metrics none -G "$STAGE/cramped" -G "$STAGE/roomy"
	play roomy 0 scan "$DATA/spare" 3
	play cramped 0 scan "$DATA/small" "$1"
	slept_ns=${truth[cramped sleep_ns]}
	cut_recording
	for source in "${SOURCES[@]}"; do
		stalled_ns=$((${result[$source cramped memstall total_ns]:-0} +
			${result[$source cramped iowait total_ns]:-0}))
		is_coarse "$source" ||
			within "$source: all of its sleep is a stall, and no more than it took" "$stalled_ns" \
				$((slept_ns * 95 / 100)) "${truth[cramped wall_ns]}"
		within "$source: reading again is memstall, per mille" \
			"$(permille "${result[$source cramped memstall total_ns]}" "$stalled_ns")" 900 1000
		like "$source: its memory limit is named, with its value" \
			"$(says "$source" cramped '"\(.verdict): \(.headline)"')" \
			"^own-memory-limit: its memory limit took .* of 12 MiB\)"
		is "$source: what fits does not stall" "${result[$source roomy memstall total_ns]}" 0
	done
}

# The idle sibling is the largest, and the victim causes the most reclaim.
leak() {
	local source

	tenants pod/app pod/idle pod/leak
	data_file small 24
	limit_memory pod 96
	start pod/idle 1 hold 48
	wait_for 60 holds pod/idle 48
	play pod/app 0 scan "$DATA/small" 1
	record -i 200ms --metrics none -G "$STAGE/pod/app"
	start pod/leak 1 hold 36
	wait_for 60 holds pod/leak 36
	play pod/app 0 scan "$DATA/small" "$1"
	cut_recording
	for source in "${SOURCES[@]}"; do
		is "$source: the memory that it shares is the cause" \
			"$(says "$source" pod/app .verdict)" memory-neighbour
		is_coarse "$source" ||
			is "$source: who grew is named, as an inference, and the idle sibling is not" \
				"$(says "$source" pod/app '[.culprits[] | select(.category == "memstall" and
					.kind == "cgroup") | .name, .inferred] | join(" ")')" "pod/leak true"
	done
	stop pod/idle pod/leak
}

# A cap on its memory would stop it dead, as it cannot be dropped like a cache.
tmpfs_leak() {
	local file source

	file=$(mktemp -p /dev/shm)
	at_exit "rm -f $file"
	tenants shm/app shm/leak
	limit_memory shm 48
	play shm/app 0 scan "$DATA/small" 1
	record -i 200ms --metrics none -G "$STAGE/shm/app"
	(
		move_into shm/leak
		exec dd if=/dev/zero of="$file" bs=1M count=36 status=none
	)
	play shm/app 0 scan "$DATA/small" "$1"
	cut_recording
	for source in "${SOURCES[@]}"; do
		is_coarse "$source" ||
			like "$source: what fills a tmpfs is not taken for cache" \
				"$(says "$source" shm/app '.advice[0]')" \
				"shm/leak holds 3[67].* MiB that is not cache"
	done
	rm "$file"
}

# stall_scenes PASSES: so many scans of a small file must take about a second.
stall_scenes() {
	[ -n "$V2" ] || skip_all "needs cgroup v2"
	pressure_us . io >/dev/null 2>&1 || skip_all "needs PSI"
	resources_open
	io_limit
	held_aio
	memory_limit "$1"
	leak "$1"
	tmpfs_leak "$1"
}
