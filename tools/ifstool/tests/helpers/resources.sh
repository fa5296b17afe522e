# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # stage.sh uses $MOUNTS
# Memory and disks on a stage, in either cgroup version. Source stage.sh first.

v1_mount() {
	awk -v name="$1" '$3 == "cgroup" && $4 ~ "(^|,)" name "(,|$)" { print $2; exit }' /proc/mounts
}

MEMORY_V1=$(v1_mount memory)
BLKIO_V1=$(v1_mount blkio)

# resources_open: from now on the stage is in those hierarchies too.
resources_open() {
	MOUNTS=(${MEMORY_V1:+"$MEMORY_V1"} ${BLKIO_V1:+"$BLKIO_V1"} ${V1:+"$V1"} "$V2")
	groups offstage
	hand_down "$V2"
}

hand_down() {
	[ -n "$MEMORY_V1" ] || echo +memory >"$1/cgroup.subtree_control"
	[ -n "$BLKIO_V1" ] || echo +io >"$1/cgroup.subtree_control"
}

# tenants NAME...: cgroups that have memory and I/O of their own.
tenants() {
	local name part path

	groups "$@"
	for name; do
		path=$V2/$STAGE
		for part in ${name//\// }; do
			hand_down "$path"
			path+=/$part
		done
	done
}

# slow_disk NAME MICROSECONDS [AT_ONCE]: in a guest, /dev/NAME, which serves one request
# at a time by default.
slow_disk() {
	local dir=/sys/kernel/config/nullb/$1 pair

	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	mkdir "$dir"
	for pair in size=1024 memory_backed=1 "hw_queue_depth=${3:-1}" irqmode=2 \
		"completion_nsec=$(($2 * 1000))" power=1; do
		echo "${pair#*=}" >"$dir/${pair%=*}"
	done
}

# data_open host|slow: sets $DATA, a folder, and $DISK, the number of its disk. Fails
# if there is no disk. With "slow", in a guest, it is a new ext4 that has a journal.
data_open() {
	local sys

	DATA=$TMP/data
	mkdir -p "$DATA"
	if [ "$1" = slow ]; then
		slow_disk ifs_data 2000
		/sbin/mkfs.ext4 -q -J size=16 -E lazy_journal_init /dev/ifs_data
		mount -o noinit_itable /dev/ifs_data "$DATA"
		at_exit "umount -l $DATA"
	fi
	sys=/sys/dev/block/$(stat -c %Hd:%Ld "$DATA")
	[ ! -e "$sys/partition" ] || sys+=/..
	DISK=$(cat "$sys/dev" 2>/dev/null) && [ -d "$sys/mq" ]
}

# data_file NAME MIB: on the disk, and in nobody's cache.
data_file() {
	[ -e "$DATA/$1" ] ||
		dd if=/dev/zero of="$DATA/$1" bs=1M count="$2" oflag=direct conv=fsync status=none
	dd if="$DATA/$1" iflag=nocache count=0 status=none
}

# limit_io NAME read|write IOPS
limit_io() {
	if [ -n "$BLKIO_V1" ]; then
		echo "$DISK $3" >"$BLKIO_V1/$STAGE/$1/blkio.throttle.$2_iops_device"
	else
		echo "$DISK ${2:0:1}iops=$3" >"$V2/$STAGE/$1/io.max"
	fi
}

# limit_memory NAME MIB
limit_memory() {
	if [ -n "$MEMORY_V1" ]; then
		echo "$2M" >"$MEMORY_V1/$STAGE/$1/memory.limit_in_bytes"
	else
		echo "$2M" >"$V2/$STAGE/$1/memory.max"
	fi
}

memory_used() {
	if [ -n "$MEMORY_V1" ]; then
		cat "$MEMORY_V1/$STAGE/$1/memory.usage_in_bytes"
	else
		cat "$V2/$STAGE/$1/memory.current"
	fi
}

# holds NAME MIB: whether it uses that much.
holds() {
	[ "$(memory_used "$1")" -ge $(($2 << 20)) ]
}

# pressure_us NAME cpu|io|memory
pressure_us() {
	sed -n 's/^some.*total=//p' "$V2/$STAGE/$1/$2.pressure"
}
