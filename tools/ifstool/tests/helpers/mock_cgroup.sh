# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A host with a patched kernel, made of files in $TMP/root. Source lib.sh first.

cd "$TMP" || exit 2
export XDG_STATE_HOME=$TMP/state
CG=root/sys/fs/cgroup
MOCKED=("$IFSTOOL" --sysroot root)
mkdir -p $CG
touch $CG/cgroup.controllers

# raw CGROUP EVENTS: each event is a hardirq of 1100 ns.
raw() {
	mkdir -p staged
	printf 'version 1\nhardirq total_ns=%d self_ns=0 events=%d 1024-1280=%d\n' \
		$(($2 * 1100)) "$2" "$2" >staged/interference.raw
	if [ -d "$CG/$1" ]; then
		mv staged/interference.raw "$CG/$1"
	else
		mv staged "$CG/$1"
	fi
}

samples_in() {
	gzip -cdf "$1" 2>/dev/null | grep -c ,monotonic_ns,
}

# holds CAPTURE SAMPLES: at least so many.
holds() {
	[ "$(samples_in "$1")" -ge "$2" ]
}

# recording CAPTURE OPTION...: starts a long monitor as $pid, and awaits samples.
recording() {
	"${MOCKED[@]}" monitor -q -d 5m -i 10ms -o "$@" 2>"$1.log" &
	pid=$!
	wait_for 60 holds "$1" 4
}

# ended [SIGNAL]: waits for $pid, and leaves $status.
ended() {
	[ $# -eq 0 ] || kill -"$1" "$pid"
	wait "$pid" 2>/dev/null
	# shellcheck disable=SC2034 # read by the tests
	status=$?
}
