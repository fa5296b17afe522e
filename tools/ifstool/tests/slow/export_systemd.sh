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
# shellcheck source=tools/ifstool/tests/helpers/systemd.sh
. "$TESTS_DIR/helpers/systemd.sh"

[ -x /lib/systemd/systemd ] || skip_all "needs systemd"
move_to_guest "$@"

SERVICE=ifstool-export.service
COLLECTOR=/var/lib/prometheus/node-exporter
OWN=/run/ifstool-export/ifs.prom
GROUP=staff
CLOCKS="--llc-ref-event software/config=0/ --llc-miss-event software/config=1/"

has_settled() {
	inside test -s "$1" || grep -q "cannot write" /run/log.txt
}

# writes FILE ARGS [SETTING]: restarts the unit; sets $out and $err.
writes() {
	inside systemctl stop $SERVICE
	: >/run/log.txt
	printf '[Service]\nStandardOutput=append:/run/log.txt\n%s\n' "$3" \
		>"$UNITS/$SERVICE.d/test.conf"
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

boot_systemd /node
inside mkdir -p $COLLECTOR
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
