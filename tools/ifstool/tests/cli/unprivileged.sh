#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What doctor and an ordinary user get on the running kernel.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

HIERARCHY=$(findmnt -fno TARGET -t cgroup2)
CG=$HIERARCHY/ifs-user-$$
CPU=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)

as_user() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$TMP/ifstool" "$@"
}

# start CGROUP COMMAND...
start() {
	mkdir -p "$CG/$1"
	at_exit rmdir --ignore-fail-on-non-empty "$CG/$1" "$CG" "2>/dev/null"
	taskset -c "$CPU" "${@:2}" &
	at_exit "kill -KILL $!; wait $! 2>/dev/null"
	echo $! >"$CG/$1/cgroup.procs"
}

# of CGROUP FILTER: from the summary in $out.
of() {
	jq -r ".cgroups[] | select(.cgroup | endswith(\"/$1\")) | $2" <<<"$out"
}

[ "$EUID" -eq 0 ] || skip_all "needs root, to become another user"
[ -n "$HIERARCHY" ] || skip_all "needs cgroup v2"
cp "$IFSTOOL" "$TMP/ifstool"
chmod 777 "$TMP"
cd "$TMP" || exit 2

# shellcheck disable=SC2016 # expanded by the spinner
SPIN='while [ -d /proc/$0 ]; do :; done'
start busy sh -c "$SPIN" $$
start busy sh -c "$SPIN" $$
start idle sleep 60

run as_user doctor --json -G "$CG/busy"
is "doctor works for a user" "$status" 0
is "it says that procfs has rundelay and no hardirq" \
	"$(jq -c '.sources.procfs.categories | [.rundelay.works, .hardirq.works]' <<<"$out")" \
	"[true,false]"
is "whatever does not work has a reason" \
	"$(jq '[.. | objects | select(.works == false) | .note | length > 20] | all' <<<"$out")" true
like "it names the privilege for bpf" "$(jq -r .sources.bpf.note <<<"$out")" "root|CAP_BPF"
best=$(jq -r .source <<<"$out")
run as_user monitor -G "$CG/idle" -d 0.1 -o auto.csv
like "monitor takes the source that doctor chose, and says so" "$status $err" "^0 .*$best"
run as_user doctor -G "$CG/busy"
like "doctor's text has a reason for each no" "$out" "hardirq .*no \[1\].*\[1\] "
run as_user doctor --source bpf
is "doctor fails if the source that it was asked about does" "$status" 2
refuses "doctor: an unknown source" "unknown source" as_user doctor --source x
refuses "doctor: two cgroups" "one cgroup" as_user doctor -G / -p 1

run as_user monitor --source procfs -G "$CG/busy" -G "$CG/idle" -d 2 -o user.csv
like "procfs is announced as coarser" "$status $err" "^0 .*coarser"
check "the capture is labelled so" grep -q 'source_note=coarser' user.csv
run as_user summary --json user.csv
between "two spinners on a CPU lose one to two seconds a second" \
	"$(of busy '.categories.rundelay.ns_per_s')" 0.9e9 2.1e9
between "a sleeper loses nothing" "$(of idle '.categories.rundelay.ns_per_s')" 0 5e7
is "what is not measured is absent" \
	"$(of busy '.categories | [.hardirq.total_ns, .rundelay.events, .rundelay.p99_ns] | tojson')" \
	"[null,null,null]"
refuses "bpf names the privilege" "root|CAP_BPF" \
	as_user monitor --source bpf -G "$CG/busy" -o bpf.csv
refuses "so does run" "run as root" as_user run -o runs -- true

mkdir -p root/{sys/fs/cgroup,var/lib/docker/containers}
chmod 700 root/var/lib/docker
refuses "a name that only root can look up" "only by root" \
	as_user --sysroot root doctor -G web
finish
