# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154,SC2016 # see scenes.sh
# Scenes of disks and memory, written as in scenes.sh. $undo is run when one is
# cleared, and the advice is given $settling_s to take effect.

STALLS=(direct_writer direct_reader read_limit write_limit memory_limit leaking_sibling
	cache_backup)
# These need cgroup v2's controllers, a journal or swap.
GUEST_STALLS=(buffered_writer journal_hog pod_io_limit memory_high node_swap)
STALL_CONTROLS=(alone_on_disk fits_in_memory roomy_io_limit)
FIO=(fio --thread --name=load --time_based --runtime=3000 --invalidate=0 --norandommap)

# Beside the decoy on the CPU, one holds much memory and one is busy on another disk.
set_stall_scene() {
	local disk=${EMULATED:+slow}

	family=stalls settling_s=1 figure_s=3 rounds=1
	if [ -z "${DATA-}" ]; then
		data_open "${disk:-host}" || skip_all "$TMP is not on a plain disk"
		[ -z "$EMULATED" ] || slow_disk ifs_other 5000
		data_file working 48
		data_file archive 192
	fi
	resources_open
	launch decoy 1 "$WORKLOAD" hold 256
	[ -z "$EMULATED" ] ||
		launch decoy 1 repeat dd if=/dev/ifs_other of=/dev/null bs=1M iflag=direct status=none
}

# Each transaction ends in a flush.
serve_commits() {
	start_postgres 0 "$DATA/pg"
	unit=transactions/s clients=1
	client() {
		"$PG_BIN/pgbench" -nN -h 127.0.0.1 -U bench -c "$clients" -T "$1" postgres |
			awk '/^tps/ { printf "%.1f", $3 }'
	}
	measure >/dev/null
}

# The KiB that fio has moved, and in how many milliseconds, by its last whole report.
fio_progress() {
	tail -n 2 "$TMP/fio" | awk -F';' 'NF > 100 { line = $6 + $47 " " ($9 > $50 ? $9 : $50) }
		END { print line }'
}

has_begun() {
	[[ $(fio_progress) = [1-9]* ]]
}

# serve_fio OPTION...: it reads its working set at random, unless they say otherwise.
serve_fio() {
	: >"$TMP/fio"
	launch "$victim" 0 "${FIO[@]}" --filename="$DATA/working" --rw=randread --bs=4k \
		--minimal --status-interval=250ms --output="$TMP/fio" "$@"
	unit=KiB/s
	client() {
		pause 0.3
		{ fio_progress && pause "$1" && fio_progress; } | xargs |
			awk '{ printf "%d", ($3 - $1) * 1000 / ($4 - $2) }'
	}
	wait_for 30 has_begun || exit 2
}

# serve_cached OPTION...: its working set is in its cache. Read ahead, that would be in
# larger folios than it ever gets back, and so be faster.
serve_cached() {
	data_file working
	nest "$victim"
	(within_group "$victim" 0 fio --thread --name=warm --filename="$DATA/working" \
		--rw=randread --bs=64k) >/dev/null
	serve_fio --bs=64k "$@"
}

# stream CGROUP OPTION...: large requests, many at once.
stream() {
	launch "$1" 1 "${FIO[@]}" --filename="$DATA/archive" --ioengine=libaio --direct=1 \
		--bs=1M --iodepth=$((EMULATED ? 2 : 32)) "${@:2}"
	pause $((EMULATED ? 4 : 1))
}

# squeeze CGROUP MIB: sets its limit to so much less than it uses.
squeeze() {
	limit_memory "$1" $((($(memory_used "$1") >> 20) - $2))
}

scene_direct_writer() {
	victim=db
	serve_commits
	expect disk-neighbour backup stream backup --rw=write
}

scene_direct_reader() {
	victim=shop/search
	serve_fio --direct=1
	expect disk-neighbour batch/team/scan stream batch/team/scan --rw=read
}

scene_read_limit() {
	serve_fio --direct=1
	expect own-io-limit - limit_io "$victim" read 40
}

scene_write_limit() {
	victim=db
	serve_commits
	expect own-io-limit - limit_io "$victim" write 20
}

scene_pod_io_limit() {
	victim=pod/app
	serve_fio --direct=1 --rw=randwrite
	expect own-io-limit - limit_io pod write 40
}

scene_memory_limit() {
	serve_cached
	settling_s=$((EMULATED ? 8 : 1))
	expect own-memory-limit - squeeze "$victim" 32
}

scene_memory_high() {
	serve_cached
	settling_s=8
	lower() {
		echo $(($(memory_used "$victim") - (24 << 20))) >"$V2/$STAGE/$victim/memory.high"
	}
	expect own-memory-limit - lower
}

# It leaks while explain looks on: who grew earlier is not known.
leak_slowly() {
	local i

	pause $((EMULATED ? 3 : 1))
	for ((i = 0; i < $1; i++)); do
		"$WORKLOAD" hold 8 &
		pause 0.1
	done
	wait
}

scene_leaking_sibling() {
	victim=pod/app
	serve_cached
	launch pod/decoy 1 "$WORKLOAD" hold 128
	wait_for 60 holds pod/decoy 128
	squeeze pod -16
	settling_s=$((EMULATED ? 8 : 1))
	expect memory-neighbour pod/leak launch pod/leak 1 leak_slowly 6
}

scene_cache_backup() {
	local i

	victim=tenant/app
	for i in {1..16}; do
		data_file "part$i" 8
	done
	# Pages in constant use outlast those read once, so this one rests between reads.
	serve_cached --bs=4k --thinktime=100us
	squeeze tenant -20
	settling_s=$((EMULATED ? 8 : 3))
	# What is read twice is kept like a working set.
	back_up() {
		local part

		for part in "$DATA"/part*; do
			cksum "$part" && tar -cPf - "$part" | wc -c
		done
	}
	expect 'memory-neighbour(\+disk-neighbour)?' tenant/backup launch tenant/backup 1 repeat back_up
}

# The slowed disk's time is by the request, so much data must take many.
small_requests() {
	local largest=/sys/block/ifs_data/queue/max_sectors_kb

	undo="echo $(<"$largest") >$largest"
	echo 16 >"$largest"
}

scene_buffered_writer() {
	small_requests
	victim=log
	serve_fio --rw=randwrite --fdatasync=1
	dirty() {
		undo+="; echo $(</proc/sys/vm/dirty_background_ratio) >/proc/sys/vm/dirty_background_ratio"
		undo+='; echo "$DISK wbps=max wiops=max" >"$V2/$STAGE/logs/io.max"; sync -f "$DATA"'
		echo $((8 << 20)) >/proc/sys/vm/dirty_background_bytes
		launch logs 1 "${FIO[@]}" --filename="$DATA/archive" --rw=write --bs=1M --rate=12m
		pause 4
	}
	settling_s=4
	expect disk-neighbour logs dirty
}

# Each fsync commits the journal. PostgreSQL's fdatasync of its log would not.
scene_journal_hog() {
	small_requests
	undo+='; rm -rf "$DATA/tree"; sync -f "$DATA"'
	victim=log
	serve_fio --rw=randwrite --fsync=1
	by_hand='file system of its own => halt builder && sync -f "$DATA"'
	build_tree() {
		launch builder 1 python3 -c 'import itertools, os, sys
for n in itertools.count():
    os.makedirs("%s/%d/%d" % (sys.argv[1], n % 50, n))' "$DATA/tree"
		wait_for 60 test -d "$DATA/tree/49"
	}
	expect disk-neighbour builder build_tree
}

# It takes memory for each batch, and gives it back.
serve_batches() {
	counting_client batches/min
	launch "$victim" 0 python3 -c 'import mmap, sys, time
while True:
    with mmap.mmap(-1, 8 << 20, mmap.MAP_PRIVATE) as heap, open(sys.argv[1], "a") as rounds:
        heap[::4096] = bytes(2048)
        rounds.write(".")
    time.sleep(0.1)' "$TMP/rounds"
	wait_for 120 test -s "$TMP/rounds"
}

available_mib() {
	awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo
}

# fill_disk NAME MIB: it is kept in memory, which it must not ask for when there is none.
fill_disk() {
	dd if=/dev/zero of="/dev/$1" bs=16M count=$(($2 / 16)) oflag=direct status=none
	undo+="rmdir /sys/kernel/config/nullb/$1;"
}

# The leak is just faster than the swap disk. Before that is full, it drops its oldest.
scene_node_swap() {
	undo='/sbin/swapoff /dev/ifs_swap; echo 0 >/proc/sys/vm/percpu_pagelist_high_fraction;'
	# Or the victim's CPU would keep what it frees for it.
	echo 1000 >/proc/sys/vm/percpu_pagelist_high_fraction
	# A page whose write ends before reclaim has put it back is not freed. So the
	# disk takes long, over many at once.
	slow_disk ifs_swap 50000 64
	fill_disk ifs_swap 896
	echo 4 >/sys/block/ifs_swap/queue/max_sectors_kb
	/sbin/mkswap -q /dev/ifs_swap $((896 << 10)) && /sbin/swapon /dev/ifs_swap
	# Emulated, one scan of a gigabyte would take a minute.
	slow_disk ifs_ballast 0
	fill_disk ifs_ballast $(($(available_mib) - 64))
	# As on a real node, whoever looks on has a memory cgroup.
	mkdir -p "$V2/operator" && echo $$ >"$V2/operator/cgroup.procs"
	echo 128M >"$V2/operator/memory.min"

	serve_batches
	by_hand='restart it => halt hog' figure_s=6 settling_s=6
	swaps() {
		awk 'NR > 1 && $4 > 32768 { found = 1 } END { exit !found }' /proc/swaps
	}
	# Pages of zeroes, as the decoy's are, would go to swap with no I/O.
	echo 0 >"$V2/$STAGE/decoy/memory.swap.max"
	outgrow() {
		launch hog 1 python3 -c 'import sys, time
heap = [b"x" * (int(sys.argv[1]) << 20)]
while True:
    heap.append(b"x" * (3 << 20))
    del heap[1:-200]
    time.sleep(0.5)' "$(available_mib)"
		wait_for 120 swaps
	}
	expect 'memory-neighbour(\+neighbour)?' hog outgrow
}

scene_alone_on_disk() {
	victim=db
	serve_commits
	expect 'quiet|own-io' - :
}

scene_fits_in_memory() {
	serve_cached
	expect quiet - squeeze "$victim" -32
}

scene_roomy_io_limit() {
	serve_fio --direct=1 --rate_iops=100
	expect 'quiet|own-io' - limit_io "$victim" read 5000
}
