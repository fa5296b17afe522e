#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The exporter's unit under a real systemd, in a guest: where it can write a
# textfile, and what each kernel.perf_event_paranoid leaves it.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"
# shellcheck source=tools/ifstool/tests/helpers/guest.sh
. "$TESTS_DIR/helpers/guest.sh"

[ -x /lib/systemd/systemd ] || skip_all "needs systemd"
move_to_guest "$@"

SERVICE=ifstool-export.service
UNITS=/run/units
COLLECTOR=/var/lib/prometheus/node-exporter
OWN=/run/ifstool-export/ifs.prom
GROUP=staff
CLOCKS="--llc-ref-event software/config=0/ --llc-miss-event software/config=1/"

inside() {
	nsenter -a -t "$init" "$@"
}

is_booted() {
	read -r init <"/proc/$1/task/$1/children"
	[ "$init" ] && inside systemctl is-active -q basic.target 2>/dev/null
}

# As process 1 of a namespace, with no unit but ours and empty targets.
boot_systemd() {
	local target

	mkdir -p $UNITS/$SERVICE.d /sys/fs/cgroup/node
	cp "$IFSTOOL" /run/ifstool
	sed 's|/usr/bin/ifstool|/run/ifstool|' "$CONTRIB/$SERVICE" >$UNITS/$SERVICE
	for target in sysinit basic; do
		printf '[Unit]\nDescription=%s\n' $target >$UNITS/$target.target
	done
	(
		echo 0 >/sys/fs/cgroup/node/cgroup.procs
		exec unshare --pid --fork --mount-proc sh -c "mount -t tmpfs -o mode=755 var /var &&
			mkdir -p /var/tmp /var/lib/other $COLLECTOR && ln -s /run /var/run &&
			mount -t tmpfs default /etc/default && cd / &&
			exec env -i container=test SYSTEMD_UNIT_PATH=$UNITS \
				/lib/systemd/systemd --unit=basic.target"
	) >"$TMP/systemd.log" 2>&1 &
	wait_for 120 is_booted $! && return
	fail "systemd starts" "$(<"$TMP/systemd.log")"
	finish
}

has_settled() {
	inside test -s "$1" || grep -q "cannot write" /run/log.txt
}

# writes FILE ARGS [SETTING]: restarts the unit; sets $out and $err.
writes() {
	inside systemctl stop $SERVICE
	: >/run/log.txt
	printf '[Service]\nStandardOutput=append:/run/log.txt\n%s\n' "$3" \
		>$UNITS/$SERVICE.d/test.conf
	echo "ARGS=--textfile $1 -i 0.5 $2" | inside tee /etc/default/ifstool-export >/dev/null
	inside systemctl daemon-reload
	inside systemctl start $SERVICE && wait_for 60 has_settled "$1"
	collect "$1"
	err=$(</run/log.txt)
}

# As node_exporter would: another user, outside the unit.
collect() {
	run inside setpriv --reuid 65534 --regid 65534 --clear-groups cat "$1"
}

has_llcmr() {
	collect "$OWN"
	[[ $out == *'metric="llcmr"'* ]]
}

boot_systemd
echo 3 >/proc/sys/kernel/perf_event_paranoid

writes $OWN "$CLOCKS"
like "a textfile in the unit's folder" "$out$err" 'ifs_export_info.*culprits="yes"'
inside ln -s $OWN $COLLECTOR/link.prom
collect $COLLECTOR/link.prom
like "the collector reads it through a link" "$out" ifs_export_info
wait_for 60 inside grep -q 'metric="cpu"' $OWN
collect $OWN
like "paranoid 3: the other metrics are there" "$out" 'metric="cpu"'
unlike "paranoid 3: llcmr is absent" "$out" 'metric="llcmr"'

echo 2 >/proc/sys/kernel/perf_event_paranoid
writes $OWN "$CLOCKS"
check "paranoid 2: the unit's capabilities are enough for llcmr" wait_for 60 has_llcmr

inside install -d -m 775 -g $GROUP $COLLECTOR /var/lib/other
writes $COLLECTOR/ifs.prom "--metrics none --source bpf" SupplementaryGroups=$GROUP
like "a textfile in the collector's folder, by its group" "$out$err" 'ifs_export_info.*source="bpf"'
writes /var/lib/other/ifs.prom "--metrics none" SupplementaryGroups=$GROUP
like "control: any other folder stays read-only" "$err" "Read-only file system"
finish
