#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cpu and netp beside sysstat in the same seconds, and nets with and without load.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/metrics.sh
. "$TESTS_DIR/helpers/metrics.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/traffic.sh
. "$TESTS_DIR/helpers/traffic.sh"

for program in mpstat pidstat sar stress-ng iperf3; do
	command -v $program >/dev/null || skip_all "needs $program"
done
stage_open
SPAN=4

# beside NAME OPTION...: starts a measurement, which settle waits for.
beside() {
	"$IFSTOOL" intp --json -i "$SPAN" -d "$SPAN" "${@:2}" >"$TMP/$1" &
	measuring+=($!)
}

# measured NAME FILTER
measured() {
	jq -r "$2" "$TMP/$1"
}

settle() {
	wait "${measuring[@]}"
	measuring=()
}

check_cpu() {
	local parent worker peer

	spawn stress-ng --quiet --temp-path "$TMP" --cpu 1 --cpu-method int64 --cpu-load "$1" -t 10m
	parent=$spawned
	wait_for 30 pgrep -P "$parent" >"$TMP/worker"
	worker=$(<"$TMP/worker")
	enter "$worker" stress
	beside host --metrics cpu
	beside cgroup --metrics cpu -G "$STAGE/stress"
	beside process --metrics cpu -p "$worker"
	pidstat -I -p "$worker" $SPAN 1 >"$TMP/pidstat" &
	measuring+=($!)
	peer=$(mpstat -o JSON $SPAN 1 |
		jq '.sysstat.hosts[0].statistics[0]["cpu-load"][0] | 100 - .idle - .iowait - .steal')
	settle
	reap "$parent"
	near "cpu at load $1: the host, against mpstat" "$(measured host .cpu.v)" "$peer" 3
	peer=$(awk '$1 == "Average:" { print $8 }' "$TMP/pidstat")
	near "cpu at load $1: the cgroup, against pidstat" "$(measured cgroup .cpu.v)" "$peer" 3
	near "cpu at load $1: the process, against pidstat" "$(measured process .cpu.v)" "$peer" 3
}

check_netp() {
	local peer

	beside cgroup --metrics netp -G "$STAGE/receiver"
	beside process --metrics netp -p "$sender"
	beside host --metrics netp
	peer=$(in_net "$receiver" sar -n DEV --iface=wire $SPAN 1 | awk 'END { print $NF }')
	settle
	near "netp at $1: the cgroup, against sar" "$(measured cgroup .netp.v)" "$peer" 3
	near "netp at $1: the process, against sar" "$(measured process .netp.v)" "$peer" 3
	is "netp at $1 is the target's" "$(measured cgroup '.netp | "\(.scope) \(.device)"')" "target wire"
	is "and the host does not see it" "$(measured host '.netp.device != "wire"')" true
}

# note_nets LOAD: notes the microseconds a second, as ${nets[SCOPE LOAD]}.
declare -A nets
note_nets() {
	SPAN=2 beside host --metrics nets
	SPAN=2 beside target --metrics nets -G "$STAGE/sender"
	settle
	nets[host $1]=$(measured host '.nets.value * 1e6 | round')
	nets[target $1]=$(measured target '.nets.value * 1e6 | round')
}

groups stress
check_cpu 40
check_cpu 100

traffic_open || skip_all "cannot make a veth pair"
note_nets idle
for rate in 1G 4G; do
	traffic_start $rate
	check_netp $rate
	note_nets $rate
	reap "$client"
done

if [ "$(measured target .nets.backend)" = procfs ]; then
	skip "nets follows the load" "$(measured target .nets.note)"
	finish
fi
diag "nets in us/s: $(for key in {host,target}\ {idle,1G,4G}; do printf '%s=%s, ' "$key" "${nets[$key]}"; done)"
low=${nets[target 1G]} high=${nets[target 4G]}
between "the sender's nets is 0 while it is idle" "${nets[target idle]}" 0 10
between "it rises under load" "$low" 200 1000000
between "and with the load" "$high" $((low * 3 / 2)) 1000000
between "the host's covers it" "${nets[host 4G]}" $((high / 2)) 100000000

finish
