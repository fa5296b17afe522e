#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a recorder loses when it is killed, or its machine is cut off.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

LANES=40
KILLS=5

# end_of DIR: of what it has, in seconds since the epoch.
end_of() {
	"$IFSTOOL" incidents --history "$1" --json | jq '.to | fromdate'
}

# In the guest. The kernel is kept from writing anything back by itself.
if [ "$1" = --inside ]; then
	mkdir /tmp/disk
	mount -o commit=3600 /dev/vda /tmp/disk
	echo 0 >/proc/sys/vm/dirty_writeback_centisecs
	"$IFSTOOL" record --history /tmp/disk/ifs --metrics none &
	sleep "$2"
	echo "cut at $EPOCHSECONDS"
	sleep 0.5
	exec busybox reboot -fn
fi

# shellcheck source=tools/ifstool/tests/helpers/mock_node.sh
. "$TESTS_DIR/helpers/mock_node.sh"
cd "$TMP" || exit
mock_node

# lane NUMBER: prints the seconds lost at each kill. Every other is aimed at a commit.
lane() {
	local kill recorder killed ms

	RANDOM=$1
	"${MOCK[@]}" record --history "$1" --metrics none -d 0.2 2>/dev/null
	for ((kill = 0; kill < KILLS; kill++)); do
		"${MOCK[@]}" record --history "$1" --metrics none 2>/dev/null &
		recorder=$! began=$EPOCHSECONDS ms=$((RANDOM % 16000))
		(((kill + $1) % 2)) || ms=$((ms / 1000 * 1000 + RANDOM % 40))
		sleep "${ms}e-3"
		kill -KILL $recorder
		killed=$EPOCHSECONDS
		wait $recorder 2>/dev/null
		end=$(end_of "$1") && ! "$IFSTOOL" summary --history "$1" 2>&1 | grep -q damaged &&
			[ "$(sqlite3 "$1/history.db" 'PRAGMA integrity_check')" = ok ] &&
			echo $((killed - (end > began ? end : began)))
	done
}

for ((i = 1; i <= LANES; i++)); do
	lane $i >"lost.$i" &
done
wait
is "after each of 200 kills, the store opens and is whole" "$(cat lost.* | grep -c .)" $((LANES * KILLS))
between "the most seconds lost: $(sort -n lost.* | tail -n 1)" "$(sort -n lost.* | tail -n 1)" 0 10

for seconds in 88 147; do
	rm -rf disk.img after
	/sbin/mkfs.ext4 -q disk.img 64M >/dev/null
	run "$TOP/scripts/vm" --icount --disk disk.img -- env IFSTOOL="$IFSTOOL" bash "$TESTS_DIR/slow/history_crash.sh" --inside $seconds
	is "cut off after $seconds s: the guest did not end in good order" "$status" 125
	/sbin/e2fsck -fy disk.img >/dev/null 2>&1
	mkdir after
	/sbin/debugfs -R 'rdump /ifs after' disk.img 2>/dev/null
	lost=$(($(sed -n 's/^cut at //p' <<<"$out") - $(end_of after/ifs)))
	between "seconds lost: $lost" $lost 0 60
done
finish
