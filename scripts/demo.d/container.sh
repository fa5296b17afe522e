# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A real runc container where Docker would put it. For the guest only: it
# makes the cgroup "docker", and leaves its bundle in /tmp.

# container_start SCRIPT [DIR]: runs SCRIPT in busybox's shell on CPU 1, with
# DIR at /mnt. Sets $CONTAINER, its 64 hex digits, and $CONTAINER_PID.
container_start() {
	local bundle

	bundle=$(mktemp -d)
	CONTAINER=$(od -An -vtx1 -N32 /dev/urandom | tr -d ' \n')
	mkdir -p "$bundle"/rootfs/{bin,mnt}
	cp "$(command -v busybox)" "$bundle/rootfs/bin/"
	printf '%s\n' "$1" >"$bundle/rootfs/script"
	cat >"$bundle/config.json" <<-END
		{
		  "ociVersion": "1.0.2",
		  "root": { "path": "rootfs" },
		  "process": {
		    "args": ["/bin/busybox", "taskset", "2", "/bin/busybox", "sh", "/script"],
		    "cwd": "/"
		  },
		  "mounts": [
		    { "destination": "/proc", "type": "proc", "source": "proc" },
		    { "destination": "/dev", "type": "tmpfs", "source": "tmpfs" },
		    { "destination": "/mnt", "source": "${2:-rootfs/mnt}", "options": ["bind"] }
		  ],
		  "linux": {
		    "cgroupsPath": "/docker/$CONTAINER",
		    "namespaces": [
		      { "type": "pid" }, { "type": "mount" }, { "type": "network" },
		      { "type": "ipc" }, { "type": "uts" }
		    ]
		  }
		}
	END
	# The guest's root is an initramfs or a chroot, which cannot pivot.
	runc --root /tmp/runc run --detach --no-pivot --no-new-keyring \
		--bundle "$bundle" --pid-file "$bundle/pid" "$CONTAINER" </dev/null >&2 &&
		CONTAINER_PID=$(<"$bundle/pid") && [ -n "$CONTAINER_PID" ]
}

container_stop() {
	runc --root /tmp/runc delete --force "$CONTAINER"
}
