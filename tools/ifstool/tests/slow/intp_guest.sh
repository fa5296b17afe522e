#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# blk beside iostat under direct I/O, and nets from the kernel source, in a guest.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

if [ "$1" != --inside ]; then
	for program in iostat iperf3 qemu-system-x86_64; do
		command -v $program >/dev/null || skip_all "needs $program"
	done
	truncate -s 256M "$TMP/disk"
	self=$(realpath "$0")
	cd "$TMP" || exit 2
	"$TOP/scripts/vm" --disk "$TMP/disk" -- env IFSTOOL="$IFSTOOL" "$self" --inside
	exit
fi

# shellcheck source=tools/ifstool/tests/helpers/metrics.sh
. "$TESTS_DIR/helpers/metrics.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/traffic.sh
. "$TESTS_DIR/helpers/traffic.sh"

stage_open
echo +io | tee "$V2"/{,"$STAGE"/}cgroup.subtree_control >/dev/null
groups reader quiet

# Reads 1 MiB after 1 MiB, and then rests for this many times as long as it took.
READER='
import mmap, os, sys, time
disk, block = os.open("/dev/vda", os.O_RDONLY | os.O_DIRECT), mmap.mmap(-1, 1 << 20)
print("ready", flush=True)
while True:
    start = time.monotonic()
    while time.monotonic() < start + 0.04:
        os.preadv(disk, [block], 0)
    time.sleep((time.monotonic() - start) * float(sys.argv[1]))'

# Programs start seconds apart under emulation, so their windows are lined up:
# iostat ends an interval on SIGALRM, which it gets as a row of ours arrives.
same_seconds() {
	local row n=0

	while read -r row; do
		n=$((n + 1))
		((n != 2 && n != 14)) || kill -ALRM "$1"
		[ $n -lt 2 ] || echo "$row"
		[ $n -lt 14 ] || break
	done
}

# integral FILE KEY: of blk's KEY, over the seconds from the first row to the last.
integral() {
	jq -s "[range(1; length) as \$i | .[\$i].blk.$2 * (.[\$i].t - .[\$i - 1].t)] | add" "$1"
}

# check_blk REST
check_blk() {
	local reader ours peer

	rm -f "$TMP/said" "$TMP/iostat"
	spawn /usr/bin/python3 -c "$READER" "$1" >"$TMP/said"
	reader=$spawned
	enter "$reader" reader
	spawn iostat -dx vda 3600 3 >"$TMP/iostat"
	wait_for 120 has_lines "$TMP/said" 1
	wait_for 120 grep -q ^vda "$TMP/iostat"
	"$IFSTOOL" intp --json --metrics blk -G "$STAGE/reader" -i 0.5 | same_seconds "$spawned" >"$TMP/ours"
	wait_for 60 test ! -d "/proc/$spawned"
	reap "$reader"
	ours=$(jq -s "$(integral "$TMP/ours" v) / (last.t - first.t) * 100 | round / 100" "$TMP/ours")
	peer=$(awk '$1 == "vda" && ++n == 3 { print $NF }' "$TMP/iostat")
	near "blk with a rest of $1, against iostat" "$ours" "$peer" 3
	between "the load is there" "$peer" 2 101
}

check_blk 0
check_blk 2

for name in quiet reader; do
	spawn "$IFSTOOL" intp --json --metrics blk -G "$STAGE/$name" -i 0.5 >"$TMP/$name"
	watchers+=("$spawned")
	wait_for 60 has_lines "$TMP/$name" 1
done
(enter $BASHPID reader && exec dd if=/dev/vda of=/dev/null bs=1M count=200 iflag=direct status=none)
wait_for 60 has_lines "$TMP/reader" $(($(wc -l <"$TMP/reader") + 2))

for pid in "${watchers[@]}"; do
	reap "$pid"
done

own_mib() {
	jq -n "$(integral "$TMP/$1" own_bytes_per_s) / 1048576 | round"
}

near "the reader's own MiB" "$(own_mib reader)" 200 10
is "its neighbour has none" "$(own_mib quiet)" 0

sender_nets() {
	run "$IFSTOOL" intp --json --metrics nets -G "$STAGE/sender" -i 3 -d 3
}

traffic_open || fail "a veth pair carries traffic"
sender_nets
is "the kernel source finds no nets without traffic" "$(field '.nets | "\(.backend) \(.scope) \(.v)"')" \
	"kernel target 0"
traffic_start 0
sender_nets
between "and finds it with traffic ($(field .nets.v)%)" "$(field .nets.v)" 1 100

finish
