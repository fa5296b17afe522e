# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # metrics.sh sets $spawned
# iperf3 over a veth pair, between two network namespaces that end with the
# test. Source metrics.sh and stage.sh first.

# in_net PID COMMAND...: in that process's network, with a sysfs that shows it.
in_net() {
	nsenter -t "$1" -n unshare -m sh -c 'mount -t sysfs sysfs /sys && exec "$@"' sh "${@:2}"
}

has_own_net() {
	[ ! "/proc/$1/ns/net" -ef /proc/self/ns/net ]
}

is_listening() {
	grep -q ':1451 .* 0A ' "/proc/$1/net/tcp"
}

# traffic_open: starts $receiver, and $sender's namespace, in the cgroups of those names.
traffic_open() {
	groups sender receiver
	spawn unshare -n sleep 3600 && sender=$spawned
	spawn unshare -n iperf3 -s -4 >/dev/null 2>&1 && receiver=$spawned
	enter "$sender" sender
	enter "$receiver" receiver
	wait_for 60 has_own_net "$sender" && wait_for 60 has_own_net "$receiver" &&
		nsenter -t "$sender" -n ip link add wire type veth peer name wire netns "$receiver" &&
		nsenter -t "$sender" -n ip -b - <<<$'addr add 192.0.2.1/24 dev wire\nlink set wire up' &&
		nsenter -t "$receiver" -n ip -b - <<<$'addr add 192.0.2.2/24 dev wire\nlink set wire up' &&
		wait_for 60 is_listening "$receiver"
}

received() {
	awk '$1 == "wire:" { print $2 }' "/proc/$receiver/net/dev"
}

has_received() {
	[ "$(received)" -gt "$1" ]
}

# traffic_start BITS_PER_SECOND [OPTION]...: sends until $client is reaped.
traffic_start() {
	local before

	before=$(received)
	spawn nsenter -t "$sender" -n iperf3 -c 192.0.2.2 -t 600 -b "$@" >/dev/null 2>&1
	client=$spawned
	enter "$client" sender
	wait_for 60 has_received $((before + 500000))
}
