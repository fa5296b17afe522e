# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Planted causes that every source with blame must get right. A scene is the
# cgroups that it records, play_SCENE, and judge_SCENE for one source.

# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"

FOREVER_MS=600000
INJECT=/sys/kernel/debug/ifs_inject

declare -A victims=(
	[neighbour]="crowded"
	[weights]="outweighed"
	[blip]="preempted"
	[quota]="limited limited/task"
	[sleep]="sleeper bystander"
	[family]="family family/elder empty"
	[crowd]="swamped"
	[migration]="moved"
	[interrupts]="irq-victim softirq-victim"
	[ksoftirqd]="/"
	[locks]="mutex-waiter rwsem-waiter read-waiter"
	[mixed]="mixed"
	[spinlock]="spinner"
	[smt]="paired alone"
)

# perform SCENE...: all in one recording, since loading BPF is slow in a guest.
perform() {
	local scene name names=() options=() source

	for scene; do
		read -ra names <<<"${victims[$scene]}"
		groups "${names[@]}"
		for name in "${names[@]}"; do
			[ "$name" = / ] || name=$STAGE/$name
			options+=(-G "$name")
		done
	done
	record -i 1h --metrics none "${options[@]}"
	for scene; do
		"play_$scene"
	done
	cut_recording
	for source in "${SOURCES[@]}"; do
		for scene; do
			"judge_$scene" "$source"
		done
		is "$source: culprits, other and unknown add up to each total" \
			"$(unbalanced "$TMP/$source.csv")" ""
	done
}

# Prints what does not add up in the capture's own numbers at its end.
unbalanced() {
	awk -F, '
	$4 == "monotonic_ns" { samples[$2]++ }
	samples[$2] != 1 { next }
	{ key = $2 " " $3 }
	$4 == "blame_total_ns" { total[key] = $5; checked++ }
	$4 ~ /^(culprit_ns |blame_other_ns|blame_unknown_ns)/ {
		parts[key] += $5
	}
	END {
		for (key in total)
			if (total[key] != parts[key])
				print key, total[key], parts[key]
		if (!checked)
			print "no blame was recorded"
	}' "$1"
}

# The hog's cgroup is gone before any source is read: its name must outlive it.
play_neighbour() {
	groups hog decoy
	start hog 0 spin $FOREVER_MS
	start decoy:1 1 spin $FOREVER_MS
	start decoy:2 1 spin $FOREVER_MS
	play crowded 0 spin 800
	stop hog decoy:1 decoy:2
	rmdir "${MOUNTS[@]/%//$STAGE/hog}"
}

judge_neighbour() {
	brackets "$1" crowded rundelay wait_ns
	blames "$1" crowded rundelay hog 900 1000
	blames "$1" crowded rundelay decoy 0 9
	is "$1: no quota, no throttle" "${result[$1 crowded throttle total_ns]}" 0
}

# ran_ns NAME: the CPU time of a load in the background.
ran_ns() {
	local ns

	read -r ns _ <"/proc/${background[$1]}/schedstat"
	echo "$ns"
}

# share_cpu VICTIM FIRST SECOND MS: notes the ratio of the two rivals' CPU time.
share_cpu() {
	local first second

	first=$(ran_ns "$2") second=$(ran_ns "$3")
	play "$1" 0 spin "$4"
	truth[$1 ratio]=$(permille $(($(ran_ns "$2") - first)) \
		$(($(ran_ns "$3") - second)))
	stop "$2" "$3"
}

# shares_blame SOURCE VICTIM FIRST SECOND PERCENT
shares_blame() {
	local key="$1 $2 rundelay by" blamed

	blamed=$(permille "${result[$key $3]}" "${result[$key $4]}")
	within "$1: blame of $3 to $4, per mille of their ratio of CPU time" \
		"$(permille "$blamed" "${truth[$2 ratio]}")" \
		$((1000 - $5 * 10)) $((1000 + $5 * 10))
}

play_weights() {
	groups heavy light
	weight heavy 300
	start heavy 0 spin $FOREVER_MS
	start light 0 spin $FOREVER_MS
	share_cpu outweighed heavy light 1300
}

judge_weights() {
	shares_blame "$1" outweighed heavy light 15
}

# The blip wakes while the burst runs, so it always runs just before the victim.
play_blip() {
	groups burst blip
	start burst 0 -f 2 nap 1000 8000 24000
	start blip 0 -f 1 nap 1000 16000 5
	play preempted 0 spin 600
	stop burst blip
}

judge_blip() {
	blames "$1" preempted rundelay burst 900 1000
	blames "$1" preempted rundelay blip 0 50
}

# Each wait is one burst that a brief task chops into dozens of turns. They are
# sampled, and it takes 6 s to bring the standard error down to 3%.
play_crowd() {
	groups long brief
	start long 0 -f 1 nap 1000 10000 20000
	start brief 0 -f 2 nap 1000000 1000 200
	share_cpu swamped brief long 6000
}

judge_crowd() {
	shares_blame "$1" swamped brief long 15
	blames "$1" swamped rundelay unknown 0 50
}

# The quota is an ancestor's.
play_quota() {
	quota limited 10000 50000
	play limited/task 0 spin 600
	truth[throttled]=$(throttled_ns limited)
}

judge_quota() {
	measures "$1" limited/task throttle "${truth[throttled]}" 10
	within "$1: throttling is not rundelay, per mille" \
		"$(permille "${result[$1 limited/task rundelay total_ns]}" \
			"${truth[throttled]}")" 0 200
}

# Each wake-up comes from a timer interrupt on top of the bystander.
play_sleep() {
	local before

	before=$(interrupts_on "${CPUS[0]}")
	start bystander 0 spin $FOREVER_MS
	play sleeper 0 nap 50 10000 100
	stop bystander
	truth[interrupts]=$(($(interrupts_on "${CPUS[0]}") - before))
}

judge_sleep() {
	brackets "$1" sleeper sleep sleep_ns
	within "$1: 50 naps, wake-ups" "${result[$1 sleeper wakelat events]}" 48 70
	within "$1: the waker is not charged, wake-ups" \
		"${result[$1 bystander wakelat events]}" 0 25
	within "$1: the timer's interrupts are, one a nap or more of the CPU's ${truth[interrupts]}" \
		"${result[$1 bystander hardirq events]}" 40 "${truth[interrupts]}"
}

# One child is watched; a grandchild is made and removed during the recording.
play_family() {
	play family/elder 0 nap 30 1000 0
	groups family/late/born
	play family/late/born 1 nap 50 1000 0
	rmdir "${MOUNTS[@]/%//$STAGE/family/late/born}"
}

judge_family() {
	local key busy=

	within "$1: a child's 30 naps" "${result[$1 family/elder sleep events]}" 28 45
	within "$1: and 50 of a removed grandchild, in the parent" \
		"${result[$1 family sleep events]}" 76 110
	for key in "${!result[@]}"; do
		[[ $key != "$1 empty "*" total_ns" ]] || busy+=${result[$key]}
	done
	like "$1: an empty cgroup loses nothing" "$busy" '^0+$'
}

# The wait ends on another CPU than the one that the culprit holds.
play_migration() {
	local start_us ran

	groups blocker
	start moved 0 spin $FOREVER_MS
	start_us=${EPOCHREALTIME/./}
	start blocker 0 -f 1 spin 800
	ran=$(ran_ns blocker)
	pause 0.3
	truth[blocked_ns]=$(($(ran_ns blocker) - ran))
	taskset -pc "${CPUS[1]}" "${background[moved]}" >/dev/null
	truth[outer_blocked_ns]=$(((${EPOCHREALTIME/./} - start_us) * 1000))
	stop moved blocker
}

judge_migration() {
	within "$1: blamed on the blocker, of ${truth[blocked_ns]} to ${truth[outer_blocked_ns]} ns" \
		"${result[$1 moved rundelay by blocker]}" \
		$((truth["blocked_ns"] * 95 / 100)) "${truth[outer_blocked_ns]}"
}

# inject NAME CPU COMMAND
inject() {
	play "$1" "$2" inject $INJECT/run "$3"
}

load_module() {
	[ -d $INJECT ] && return
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	insmod "$IFS_MODULE"
}

play_interrupts() {
	load_module
	inject irq-victim 0 "irq us=50000 count=8 gap_us=1000"
	inject softirq-victim 0 "softirq us=30000 nest_us=10000 count=8 gap_us=1000"
}

judge_interrupts() {
	measures "$1" irq-victim hardirq "${truth[irq-victim injected_ns]}" 10
	blames "$1" irq-victim hardirq ifs_inject 900 1000
	measures "$1" softirq-victim softirq \
		"${truth[softirq-victim injected_ns]}" 10
	blames "$1" softirq-victim softirq TASKLET 900 1000
}

play_ksoftirqd() {
	load_module
	echo "ksoftirqd us=50000 count=10 gap_us=1000 cpu=${CPUS[0]}" >$INJECT/run
}

judge_ksoftirqd() {
	local root_ns=${result[$1  softirq total_ns]}

	within "$1: 500 ms of ksoftirqd's tasklets are not the root's softirq, ns" \
		"${root_ns:+${result[$1  softirq by TASKLET]:-0}}" 0 100000000
}

# contend WAITER HELD WANTED [OPTION]: eight waits of 50 ms.
contend() {
	start holder 1 inject $INJECT/run "hold $2 us=50000 waiters=1 count=8 $4"
	inject "$1" 0 "wait $3 count=8"
	stop holder
}

play_locks() {
	load_module
	groups holder
	contend mutex-waiter mutex mutex
	contend rwsem-waiter rwsem_write rwsem_read sleep=1
	contend read-waiter rwsem_read rwsem_write sleep=1
}

judge_locks() {
	local lock

	for lock in mutex rwsem; do
		measures "$1" $lock-waiter $lock \
			"${truth[$lock-waiter injected_wait_ns]}" 10
		blames "$1" $lock-waiter $lock holder 900 1000
	done
	blames "$1" read-waiter rwsem holder 900 1000
}

# An rwlock, whose first waiter passes the tracepoint on any kind of spinlock.
play_spinlock() {
	load_module
	groups holder
	contend spinner rwlock_write rwlock_read
}

judge_spinlock() {
	measures "$1" spinner spinlock "${truth[spinner injected_wait_ns]}" 10
}

# Needs the two CPUs to be threads of one core, and nothing else running.
play_smt() {
	groups sibling
	play alone 0 spin 500
	start sibling 1 spin $FOREVER_MS
	play paired 0 spin 500
	stop sibling
}

judge_smt() {
	measures "$1" paired smt "${truth[paired cpu_ns]}" 15
	within "$1: smt beside an idle sibling, per mille of the time" \
		"$(permille "${result[$1 alone smt total_ns]}" \
			"${truth[alone wall_ns]}")" 0 400
}

# Every scheduler category at once, under softirq work, free to migrate.
play_mixed() {
	load_module
	groups rival
	quota mixed 12000 50000
	start rival:0 0 -f 1 nap 100000 7000 7000
	start rival:1 1 -f 1 nap 100000 5000 5000
	start mixed:softirq 0 inject $INJECT/run "softirq us=3000 count=60 gap_us=20000"
	play mixed any nap 60 3000 5000
	stop mixed:softirq rival:0 rival:1
}

judge_mixed() {
	local cat

	[ "$1" = bpf ] || return 0
	for cat in softirq rundelay wakelat throttle sleep; do
		within "bpf per mille of kernel on one workload: $cat" \
			"$(permille "${result[bpf mixed $cat total_ns]}" \
				"${result[kernel mixed $cat total_ns]}")" 950 1050
	done
}
