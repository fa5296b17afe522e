#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What -G, -p and --pod find on a made-up node of each runtime and driver.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/sysroot.sh
. "$TESTS_DIR/sysroot.sh"

CG=/sys/fs/cgroup
A=3f2a$(printf '%060d' 1)
B=3f2b$(printf '%060d' 2)
C=c0de$(printf '%060d' 3)
STOPPED=dead$(printf '%060d' 4)
POD=0a1b2c3d-1111-2222-3333-444455556666
OTHER_POD=9a1b2c3d-1111-2222-3333-444455556666
SLICE=kubepods-burstable-pod${POD//-/_}.slice
LABELS='[.runtime, .namespace, .pod, .container] | join(" ")'

# node CGROUP...: a host with cgroup v2.
node() {
	new_host
	put /proc/self/mountinfo "30 24 0:26 / $CG rw - cgroup2 cgroup2 rw"
	cgroups $CG "${@/#/$CG/}"
}

# docker_container ID NAME [DATA_ROOT]
docker_container() {
	put "${3:-/var/lib/docker}/containers/$1/config.v2.json" \
		"{\"ID\":\"$1\",\"Name\":\"/$2\"}"
}

test_paths() {
	local spec

	node "a/b c" "a/x\\x2dy:z"
	for spec in "a/b c" "/a/b c" "a//b c/" "./a/b c" "0::/a/b c" \
		"$CG/a/b c" "$ROOT$CG/a/b c"; do
		finds "a path as '${spec/"$ROOT"/SYSROOT}'" "a/b c" -G "$spec"
	done
	finds "escapes stay as they are" 'a/x\x2dy:z' -G 'a/x\x2dy:z'
	finds "/ is the root" / -G /
	refuses "an empty name is not the root" "not empty" doctor -G ""
	refuses "a miss is not the root" "nope: no such cgroup" doctor -G nope
	refuses "nor its parent" "no such cgroup" doctor -G a/nope
	refuses ".. is refused" "'\.\.'" doctor -G a/../..
	refuses "a directory that is no cgroup" "no such" doctor -G /proc
	refuses "a control file is no cgroup" "no such" doctor -G a/b\ c/tasks
	refuses "an endless name" "longer than" doctor -G "$(printf '%05000d' 0)"
	new_host
	refuses "a sysroot with no cgroups" "no cgroup hierarchy" doctor
}

test_processes() {
	node a/b "kubepods.slice/$SLICE:cri-containerd:$A"
	put /proc/7/cgroup "0::/a/b"
	put /proc/8/cgroup "0::/kubepods.slice/$SLICE:cri-containerd:$A"
	put /proc/9/cgroup "0::/../elsewhere"
	put /proc/10/cgroup "0::/a/gone (deleted)"
	finds "-p" a/b -p 7
	finds "-p keeps a path's colons" \
		"kubepods.slice/$SLICE:cri-containerd:$A" -p 8
	refuses "-p outside our namespace" "cgroupns=host" doctor -p 9
	refuses "-p in a removed cgroup" "removed" doctor -p 10
	refuses "-p of no process" "No such process" doctor -p 11
	refuses "-p of no number" "not a process id" doctor -p 7x
}

# thread DIR FLAGS CGROUP_LINES
thread() {
	put "/proc/$1/stat" "${1##*/} (app) S 1 1 1 0 -1 $2 0 0 0 0 0 0 0 0 20 0 2 0 5 0"
	put "/proc/$1/cgroup" "$3"
}

test_exited_main_thread() {
	local live=$((0x400040)) exiting=$((0x400044))

	new_host
	put /proc/self/mountinfo "30 24 0:26 / $CG/cpu rw - cgroup cgroup rw,cpu"
	cgroups $CG/cpu{,/app}
	thread 7 $exiting 1:cpu:/
	thread 7/task/7 $exiting 1:cpu:/
	thread 7/task/8 $live 1:cpu:/app
	finds "v1: -p past a main thread that has exited" app -p 7
	thread 7/task/8 $exiting 1:cpu:/
	refuses "v1: a zombie is not the whole host" "process 7 has ended" doctor -p 7
	thread 9 $live 1:cpu:/
	finds "v1, control: a live process in the root" / -p 9
	node old new
	thread 7 $exiting 0::/old
	thread 7/task/7 $exiting 0::/old
	thread 7/task/8 $live 0::/new
	finds "v2: the process moved, and its main thread stayed" new -p 7
}

test_host_seen_from_a_container() {
	node "system.slice/docker-$A.scope" system.slice/cron.service
	put /proc/self/mountinfo \
		"30 24 0:26 /../.. ${ROOT// /\\040}$CG rw - cgroup2 cgroup2 rw"
	put /proc/7/cgroup "0::/../cron.service"
	finds "from a container: -p" system.slice/cron.service -p 7
	finds "from a container: an id" "system.slice/docker-$A.scope" -G 3f2a
}

# test_docker DRIVER BEFORE_ID AFTER_ID
test_docker() {
	local a=$2$A$3 b=$2$B$3 c=$2$C$3 spec

	node "$a" "$b" "$c" \
		"system.slice/var-lib-docker-containers-$A-shm.mount" \
		"system.slice/var-lib-docker-containers-$STOPPED-shm.mount"
	docker_container "$A" web
	docker_container "$B" c0de /data
	docker_container "$STOPPED" old
	put /etc/docker/daemon.json '{"data-root": "/data"}'
	put "/var/lib/docker/containers/$C/config.v2.json" '{"Name": "/tor'
	for spec in "docker/$A" docker/3f2a "$A" 3F2A web /web "docker://$A"; do
		finds "docker, $1: ${spec:0:19}" "$a" -G "$spec"
	done
	shows "docker, $1: labels" "$LABELS" "docker   web" -G web
	finds "docker, $1: a name beats a prefix" "$b" -G c0de
	finds "docker, $1: a torn file loses only the name" "$c" -G c0de0
	refuses "docker, $1: an ambiguous prefix" \
		"ambiguous.*($a \(web\).*$b \(c0de\)|$b.*$a)" doctor -G 3f2
	refuses "docker, $1: a stopped container" "no such" doctor -G old
	refuses "docker, $1: a mount unit is a decoy" "no such" doctor -G dead
	refuses "docker, $1: part of a name" "no such" doctor -G we
}

test_remapped_docker() {
	node "docker/$A" "docker/$B"
	docker_container "$A" web /var/lib/docker/100000.100000
	docker_container "$B" db /data/231072.231072
	put /etc/docker/daemon.json '{"data-root": "/data"}'
	finds "docker, userns-remap: name" "docker/$A" -G web
	finds "docker, userns-remap: under a data-root" "docker/$B" -G db
	shows "docker, userns-remap: labels" "$LABELS" "docker   web" -G 3f2a
}

test_split_podman() {
	local unit=system.slice/shop.service
	local a=$unit/libpod-payload-$A b=system.slice/db.service/libpod-payload-$B

	node "$a" "$b" $unit/runtime "$a/system.slice/cron.service" system.slice/cron.service
	put /var/lib/containers/storage/overlay-containers/containers.json \
		"[{\"id\":\"$A\",\"names\":[\"web\"]},{\"id\":\"$B\",\"names\":[\"db\"]}]"
	finds "podman, split: name" "$a" -G web
	finds "podman, split: prefix" "$a" -G 3f2a
	shows "podman, split: labels" "$LABELS" "podman   web" -G "$a"
	shows "podman, split: conmon is no container" .id null -G $unit/runtime
	finds "podman, split: a service and its container of one name" \
		system.slice/db.service -G db
	finds "podman, split: its units are not the host's" system.slice/cron.service -G cron
}

test_nerdctl() {
	node "default/$A"
	put "/run/containerd/io.containerd.runtime.v2.task/default/$A/config.json" \
		'{"annotations":{"nerdctl/name":"old"}}'
	finds "nerdctl: name" "default/$A" -G old
	mkdir -p "$ROOT/var/lib/nerdctl/1935db59/names/default"
	printf %s "$A" >"$_/new"
	finds "nerdctl: renamed since its start" "default/$A" -G new
	refuses "nerdctl: the old name is gone" "no such" doctor -G old
}

# test_podman DRIVER PARENT SUFFIX STORAGE
test_podman() {
	local a=$2/libpod-$A$3

	node "$a" "$a/container" "$2/libpod-conmon-$A$3" "$2/libpod-conmon-$B$3"
	put "$4/containers/storage/overlay-containers/containers.json" \
		"[{\"id\":\"$A\",\"names\":[\"web\"]},{\"id\":\"$B\",\"names\":[\"old\"]}]"
	finds "podman, $1: name" "$a" -G web
	finds "podman, $1: prefix" "$a" -G 3f2
	shows "podman, $1: labels" "$LABELS" "podman   web" -G "$a/container"
	refuses "podman, $1: conmon is a decoy" "no such" doctor -G old
	refuses "podman, $1: not docker's" "no such" doctor -G "docker/$A"
}

# containerd_container ID NAMESPACE
containerd_container() {
	put "/run/containerd/io.containerd.runtime.v2.task/k8s.io/$1/config.json" \
		"{\"annotations\":{\"io.kubernetes.cri.container-name\":\"app\",
		\"io.kubernetes.cri.sandbox-name\":\"web-0\",
		\"io.kubernetes.cri.sandbox-namespace\":\"$2\"}}"
}

crio_container() {
	put "/run/containers/storage/overlay-containers/$1/userdata/config.json" \
		"{\"annotations\":{\"io.kubernetes.container.name\":\"app\",
		\"io.kubernetes.pod.name\":\"web-0\",
		\"io.kubernetes.pod.namespace\":\"$2\"}}"
}

kubelet_logs() {
	put "/var/log/containers/web-0_$2_app-$1.log" ""
}

# test_kubernetes TITLE RUNTIME DESCRIBE POD_CGROUP BEFORE_ID AFTER_ID
test_kubernetes() {
	local a=$4/$5$A$6 other=${4/pod0a1b/pod9a1b}

	node "$a" "$other/$5$B$6" "$4/crio-conmon-$A$6"
	$3 "$A" shop
	$3 "$B" test
	finds "$1: --pod" "$4" --pod shop/web-0
	finds "$1: --pod of another namespace" "$other" --pod test/web-0
	finds "$1: name" "$a" -G shop/web-0/app
	finds "$1: prefix" "$a" -G 3f2a
	finds "$1: as kubectl prints it" "$a" -G "$2://$A"
	shows "$1: labels" "$LABELS" "$2 shop web-0 app" -G "$A"
	refuses "$1: an ambiguous name" "ambiguous.*\(shop/web-0/app\)" \
		doctor -G app
	refuses "$1: part of a pod's name" "no such pod" doctor --pod shop/web
}

test_pods() {
	local stray=system.slice/containerd.service/$SLICE:cri-containerd:$A

	node "kubepods/pod$POD"
	mkdir -p "$ROOT"/var/log/pods/shop_web-0_{$POD,$OTHER_POD}
	finds "a pod by its log folder, past an older one" \
		"kubepods/pod$POD" --pod shop/web-0
	refuses "a pod with no namespace" "NAMESPACE/NAME" doctor --pod web-0
	node "$stray" "kubepods.slice/kubepods-burstable.slice/$SLICE"
	containerd_container "$A" shop
	finds "mixed drivers: name" "$stray" -G app
	refuses "mixed drivers: the pod's empty slice is not taken" \
		"give -G for each.*$A" doctor --pod shop/web-0
}

test_units() {
	local user=user.slice/user-1000.slice/user@1000.service

	node system.slice/{nginx,nginx-debug,dbus}.service "$user/dbus.service" \
		"docker/$A/system.slice/"{nginx,inner}.service system.slice/x.mount
	finds "a unit" system.slice/nginx.service -G nginx.service
	finds "a service by its bare name" system.slice/nginx.service -G nginx
	finds "a slice" user.slice/user-1000.slice -G user-1000.slice
	refuses "an ambiguous unit" "ambiguous.*$user/dbus" doctor -G dbus
	refuses "a container's unit is not the host's" "no such" doctor -G inner
	docker_container "$A" nginx
	refuses "a unit and a container of one name" "ambiguous" doctor -G nginx
}

test_paths
test_processes
test_exited_main_thread
test_host_seen_from_a_container
test_docker cgroupfs docker/ ""
test_docker systemd system.slice/docker- .scope
test_remapped_docker
test_nerdctl
test_split_podman
test_podman cgroupfs libpod_parent "" /var/lib
test_podman systemd machine.slice .scope /var/lib
test_podman rootless user.slice/user-1000.slice/user@1000.service/user.slice \
	.scope /home/ann/.local/share
test_kubernetes "containerd, cgroupfs" containerd containerd_container \
	"kubepods/burstable/pod$POD" "" ""
test_kubernetes "containerd, systemd" containerd containerd_container \
	"kubepods.slice/kubepods-burstable.slice/$SLICE" cri-containerd- .scope
test_kubernetes "CRI-O, cgroupfs" cri-o crio_container \
	"kubepods/pod$POD" crio- ""
test_kubernetes "CRI-O, systemd" cri-o crio_container \
	"kubepods.slice/kubepods-burstable.slice/$SLICE" crio- .scope
test_kubernetes "the kubelet's logs alone" cri-o kubelet_logs \
	"kubepods/pod$POD" crio- ""
test_pods
test_units
finish
