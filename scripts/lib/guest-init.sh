#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154 # the job sets what seems unassigned
# Process 1 of the guest of scripts/vm. It runs twice: in the initramfs, to
# make the host's files the root, and then there, to run the job.
set -e

share() {
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000$3" "$1" "$2"
}

enter_host() {
	/bin/busybox --install -s /bin
	for module in /modules/*.ko; do
		[ ! -f "$module" ] || insmod "$module"
	done

	share root /host ,ro,cache=loose
	mount -t proc proc /host/proc
	mount -t sysfs sysfs /host/sys
	mount -t devtmpfs dev /host/dev
	mount -t tmpfs -o mode=755 run /host/run
	mkdir -p /host/run/vm/bin /host/run/vm/job /host/run/vm/tmp /host/dev/pts /host/dev/shm
	mount -t devpts -o ptmxmode=666 devpts /host/dev/pts
	mount -t tmpfs shm /host/dev/shm
	mount --bind /host/tmp /host/run/vm/tmp
	mount -t tmpfs tmp /host/tmp
	share job /host/run/vm/job
	cp /bin/busybox /init /host/run/vm
	exec switch_root /host /run/vm/busybox sh /run/vm/init job
}

mount_v1() {
	mount -t tmpfs -o mode=755 cgroup /sys/fs/cgroup
	cd /sys/fs/cgroup
	for controllers in cpu,cpuacct cpuset memory pids freezer devices blkio perf_event; do
		mkdir "$controllers"
		# Not every kernel has every controller.
		mount -t cgroup -o "$controllers" cgroup "$controllers" 2>/dev/null ||
			rmdir "$controllers"
	done
	ln -s cpu,cpuacct cpu
	ln -s cpu,cpuacct cpuacct
}

mount_cgroups() {
	if [ "$cgroup_mode" = v2 ]; then
		mount -t cgroup2 cgroup2 /sys/fs/cgroup
		return
	fi
	mount_v1
	if [ "$cgroup_mode" = hybrid ]; then
		mkdir /sys/fs/cgroup/unified
		mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified
	fi
}

show_host_tmp() {
	for path in $from_tmp; do
		if [ -d "/run/vm$path" ]; then
			mkdir "$path"
		elif [ -f "/run/vm$path" ]; then
			touch "$path"
		else
			continue
		fi
		mount --bind "/run/vm$path" "$path"
	done
}

# QEMU serves the files, so "self" is QEMU. Its first thread runs the timers.
show_host_stalls() {
	mkdir /run/vm/proc
	grep -qs '^proc' /sys/bus/virtio/devices/*/mount_tag || return 0
	share proc /run/vm/proc ,ro
	[ -e /run/vm/proc/self/schedstat ] || return 0
	qemu=$(readlink /run/vm/proc/self)
	threads=/run/vm/proc/$qemu/schedstat
	for thread in "/run/vm/proc/$qemu"/task/*; do
		read -r name _ 2>/dev/null <"$thread/comm" || continue
		[ "$name" != CPU ] || threads="$threads $thread/schedstat"
	done
	export IFS_HOST_THREADS="$threads" IFS_HOST_STAT=/run/vm/proc/stat
}

prepare() {
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	mount -t debugfs debugfs /sys/kernel/debug
	[ ! -d /sys/kernel/tracing ] || mount -t tracefs tracefs /sys/kernel/tracing
	ip link set lo up 2>/dev/null || true
	mount_cgroups
	show_host_tmp
	show_host_stalls
	mkdir -p "$cwd"
	share cwd "$cwd"
	cd "$cwd"

	# None of the host's programs can run on another architecture.
	if [ "$(uname -m)" != x86_64 ]; then
		mount --bind /run/vm/busybox /bin/sh
		host_path=$PATH
	fi
}

run_job() {
	mkfifo -m 666 /run/vm/stdout /run/vm/stderr
	cat /run/vm/stdout >>/run/vm/job/stdout &
	stdout=$!
	cat /run/vm/stderr >>/run/vm/job/stderr &
	stderr=$!

	status=0
	program=$(PATH=$host_path which "$1") || program=$1
	shift
	PATH=$host_path /run/vm/bin/setsid "$program" "$@" \
		</dev/null >/run/vm/stdout 2>/run/vm/stderr || status=$?

	# What the command left running would hold the pipes open.
	for process in /proc/[0-9]*; do
		case ${process#/proc/} in
		1 | "$stdout" | "$stderr") ;;
		*) kill -9 "${process#/proc/}" 2>/dev/null || true ;;
		esac
	done
	wait $stdout $stderr
	echo $status >/run/vm/job/status
}

export PATH=/run/vm/bin:/bin
[ "${1-}" = job ] || enter_host

/run/vm/busybox --install -s /run/vm/bin
# shellcheck source=/dev/null
. /run/vm/job/job
prepare
run_job "$@"
reboot -f
