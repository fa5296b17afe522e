# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Cgroups and log folders as a kubelet lays them out, on the stage of stage.sh.

declare -A pod_cgroup

# own_logs ARGUMENT...: runs the test again, with a /var/log that is its alone.
own_logs() {
	[ $EUID -eq 0 ] || skip_all "needs root"
	if [ -z "${IFS_OWN_LOGS-}" ]; then
		rm -r "$TMP"
		IFS_OWN_LOGS=1 exec unshare --mount bash "$0" "$@"
	fi
	mount -t tmpfs -o mode=755 logs /var/log || skip_all "cannot mount a /var/log of its own"
	mkdir /var/log/containers
	mkdir -m 750 /var/log/pods
}

# add_pod QOS NAMESPACE POD CONTAINER...: ${pod_cgroup[POD]} is its cgroup, and
# ${pod_cgroup[POD/CONTAINER]} a container's. "pause" is its sandbox.
add_pod() {
	local uid id name

	uid=$(</proc/sys/kernel/random/uuid)
	pod_cgroup[$3]=kubepods/$1/pod$uid
	mkdir "/var/log/pods/$2_$3_$uid"
	for name in pause "${@:4}"; do
		id=$(sha256sum <<<"$uid $name" | cut -c-64)
		pod_cgroup[$3/$name]=${pod_cgroup[$3]}/$id
		groups "${pod_cgroup[$3/$name]}"
		[ "$name" = pause ] ||
			ln -s "/var/log/pods/$2_$3_$uid/$name/0.log" "/var/log/containers/$3_$2_$name-$id.log"
	done
}

# delete_pod POD
delete_pod() {
	find "${MOUNTS[@]/%//$STAGE/${pod_cgroup[$1]}}" -depth -type d -delete
	rm -r /var/log/pods/*_"$1"_* /var/log/containers/"$1"_*
}
