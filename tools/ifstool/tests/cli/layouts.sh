#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Look-up under --sysroot, on mountinfo and cgroup files from real machines.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/sysroot.sh
. "$TESTS_DIR/sysroot.sh"

SAMPLES=$IFS_SHARED/samples/linux
CG=/sys/fs/cgroup
V1="cpu cpuacct perf_event blkio cpuset memory pids name=systemd"
# The cgroup, with ids and UIDs cut short, and the hierarchies that have it.
ANSWER='(.cgroup | gsub("(?<a>[0-9a-f]{4})([0-9a-f]{60}|[0-9a-f]{4}[-_][-_0-9a-f]{27})"; .a))
	+ " on " + (.directories | keys_unsorted | join(" "))'

[ -d "$SAMPLES/pid-cgroup" ] || skip_all "no samples in \$IFS_SHARED"

# Mounts each hierarchy that the file names, and makes the process's cgroups.
host_of_process() {
	local id controllers path dir type

	new_host
	put /proc/7/cgroup "$(<"$SAMPLES/pid-cgroup/$1.txt")"
	while IFS=: read -r id controllers path; do
		dir=$CG/${controllers:-unified} type=cgroup
		[ "$id" != 0 ] || type=cgroup2
		echo "1 1 0:$id / $dir rw - $type none rw,$controllers"
		cgroups "$dir" "$dir$path"
	done <"$ROOT/proc/7/cgroup" >"$ROOT/proc/self/mountinfo"
}

# process SAMPLE ANSWER [SHORT_ID]
process() {
	host_of_process "$1"
	shows "pid-cgroup/$1: -p" "$ANSWER" "$2" -p 7
	[ -z "$3" ] || shows "pid-cgroup/$1: -G $3" "$ANSWER" "$2" -G "$3"
}

# Makes the mount points, with process 7 in the cgroup at the top of each.
host_of_mounts() {
	local root dir controllers

	new_host
	cp "$SAMPLES/mountinfo/$1.txt" "$ROOT/proc/self/mountinfo"
	mkdir "$ROOT/proc/7"
	while read -r root dir controllers; do
		cgroups "$dir" "$dir/child"
		echo "0:$controllers:$root"
	done < <(awk '/ - cgroup2 / { print $4, $5 }
		/ - cgroup / { print $4, $5, $NF }' "$ROOT/proc/self/mountinfo") \
		>"$ROOT/proc/7/cgroup"
}

# mounts SAMPLE LAYOUT CPU_MOUNT ANSWER [SHORT_ID]
mounts() {
	local where='.layout + " " + (.directories | .cpu // .v2)'

	host_of_mounts "$1"
	shows "mountinfo/$1: -p" "$ANSWER" "$4" -p 7
	shows "mountinfo/$1: its directory" "$where" "$2 $ROOT$3" -p 7
	shows "mountinfo/$1: a child" "$where" "$2 $ROOT$3/child" -G child
	[ -z "$5" ] || shows "mountinfo/$1: -G $5" "$ANSWER" "$4" -G "$5"
}

TERMINAL=user.slice/user-1000.slice/user@1000.service/gnome-terminal-server.service
process v1-host "/ on ${V1/pids /}"
process v1-docker-cgroupfs "docker/9d5b on $V1" docker/9d5b
process v1-docker-systemd \
	"system.slice/docker-67f9.scope on cpu cpuacct blkio memory name=systemd" \
	docker/67f9
process v1-kubernetes-cgroupfs "kubepods/something/pod3d27/3e74 on $V1" 3e74
process hybrid-host "$TERMINAL on v2 name=systemd" gnome-terminal-server
process hybrid-docker-systemd "system.slice/docker-0ea0.scope on v2 $V1" \
	docker/0ea0
process hybrid-podman "machine.slice/libpod-06e5.scope on v2 $V1" 06e5
process v2-host "$TERMINAL on v2" gnome-terminal-server.service
process v2-docker-systemd "system.slice/docker-1c8f.scope on v2" docker/1c8f
process v2-namespace-root "/ on v2"

BURSTABLE=kubepods.slice/kubepods-burstable.slice/kubepods-burstable
mounts hybrid-host hybrid $CG/cpu,cpuacct "/ on v2 $V1"
mounts v1-in-docker v1 $CG/cpu,cpuacct "docker/1883 on $V1" docker/1883
mounts v1-in-kubernetes-containerd v1 $CG/cpu,cpuacct \
	"system.slice/containerd.service/kubepods-burstable-pod321c.slice:cri-containerd:f2a4 on $V1" \
	f2a4
mounts v1-in-kubernetes-crio v1 $CG/cpu,cpuacct \
	"$BURSTABLE-pod8f21.slice/crio-f23e.scope on $V1" f23e
mounts v2-host v2 $CG "/ on v2"
mounts v2-in-docker v2 $CG "/ on v2"
mounts v2-in-kubernetes-crio v2 $CG "/ on v2"

# These two samples come from one machine.
mounts v1-subtree-root v1 $CG/cpu,cpuacct "docker on cpu cpuacct memory"
cgroups $CG/memory/large
cp "$SAMPLES/pid-cgroup/v1-subtree-root.txt" "$ROOT/proc/7/cgroup"
shows "pid-cgroup/v1-subtree-root: -p" "$ANSWER" "docker on cpu cpuacct" -p 7
shows "pid-cgroup/v1-subtree-root: below the mount's root" .directories.memory \
	"$ROOT$CG/memory/large" -G docker/large
finish
