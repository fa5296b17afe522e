# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A made-up host with the patched kernel's files, whose counters a test moves.

# shellcheck source=tools/ifstool/tests/sysroot.sh
. "$TESTS_DIR/sysroot.sh"

CG=/sys/fs/cgroup

# mock_node: sets $ROOT, and $MOCK to ifstool on it.
mock_node() {
	new_host
	put /proc/self/mountinfo "30 24 0:26 / $CG rw - cgroup2 cgroup2 rw"
	mkdir -p "$ROOT$CG"
	waited . 0
	# shellcheck disable=SC2034 # read by the tests
	MOCK=("$IFSTOOL" --sysroot "$ROOT")
}

# waited CGROUP EVENTS: each is 10 ms of rundelay. Makes the cgroup if need be.
waited() {
	local new=$ROOT/staged ns=$(($2 * 10000000))

	mkdir -p "$new"
	printf 'version 1\nrundelay total_ns=%d self_ns=%d events=%d 8388608-10485760=%d\n' \
		"$ns" "$ns" "$2" "$2" >"$new/interference.raw"
	if [ -d "$ROOT$CG/$1" ]; then
		mv "$new/interference.raw" "$ROOT$CG/$1"
	else
		mv "$new" "$ROOT$CG/$1"
	fi
}

# pod_container NAMESPACE POD CONTAINER: sets $container_cgroup.
pod_container() {
	local id pod=kubepods/pod0a1b2c3d-1111-2222-3333-444455556666

	id=3f2a$(printf %060d 1)
	container_cgroup=$pod/$id
	mkdir -p "$ROOT/var/log/containers"
	ln -s "/var/log/pods/$1_$2_${pod#*/pod}/$3/0.log" "$ROOT/var/log/containers/$2_$1_$3-$id.log"
	waited kubepods 0
	waited $pod 0
	waited "$container_cgroup" 0
}
