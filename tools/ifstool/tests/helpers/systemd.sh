# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A real systemd with the shipped units, in a guest. Source exporter.sh first.

UNITS=/run/units

inside() {
	nsenter -a -t "$init" "$@"
}

is_booted() {
	read -r init <"/proc/$1/task/$1/children"
	[ "$init" ] && inside systemctl is-active -q basic.target 2>/dev/null
}

# boot_systemd CGROUP: as process 1 of a namespace, with no unit but ours and empty
# targets. It gets a /var of its own, unless CGROUP is / and so the machine is its.
boot_systemd() {
	local target unit cgroup=/sys/fs/cgroup$1 own_var=true

	[ "$1" = / ] || own_var='mount -t tmpfs -o mode=755 var /var &&
		mkdir -p /var/tmp /var/lib && ln -s /run /var/run'
	mkdir -p "$cgroup"
	cp "$IFSTOOL" /run/ifstool
	for unit in "$CONTRIB"/*.service; do
		mkdir -p "$UNITS/${unit##*/}.d"
		sed 's|/usr/bin/ifstool|/run/ifstool|' "$unit" >"$UNITS/${unit##*/}"
	done
	for target in sysinit basic; do
		printf '[Unit]\nDescription=%s\n' $target >$UNITS/$target.target
	done
	(
		echo 0 >"$cgroup/cgroup.procs"
		exec unshare --pid --fork --mount-proc sh -c "$own_var &&
			mount -t tmpfs default /etc/default && cd / &&
			exec env -i container=test SYSTEMD_UNIT_PATH=$UNITS \
				/lib/systemd/systemd --unit=basic.target"
	) >"$TMP/systemd.log" 2>&1 &
	wait_for 120 is_booted $! && return
	fail "systemd starts" "$(<"$TMP/systemd.log")"
	finish
}
