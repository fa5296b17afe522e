# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the tests of intp and interrupts share. Source lib.sh first.

SAMPLES=$IFS_SHARED/samples/linux
[ ! -d "$SAMPLES" ] || SAMPLES=$(realpath "$SAMPLES")

# spawn COMMAND...: runs it in the background, as $spawned, until the test ends.
spawn() {
	"$@" &
	spawned=$!
	at_exit "reap $spawned"
}

# reap PID: ends a job of this shell, if it still is one.
reap() {
	[[ $'\n'$(jobs -p)$'\n' == *$'\n'$1$'\n'* ]] || return 0
	kill "$1" 2>/dev/null
	wait "$1" 2>/dev/null
}

# enter PID CGROUP: one of stage.sh's.
enter() {
	local mount

	for mount in "${MOUNTS[@]}"; do
		echo "$1" >"$mount/$STAGE/$2/cgroup.procs"
	done
}

# live_sysroot: a $ROOT that is this machine, but for resctrl and the PMUs.
live_sysroot() {
	local dir

	ROOT=$(mktemp -d "$TMP/root[1] XXXXXX")
	mkdir -p "$ROOT"/sys/{fs/resctrl,bus/event_source/devices}
	for dir in proc sys/{block,class,devices,fs/cgroup}; do
		ln -s "/$dir" "$ROOT/$dir"
	done
}

# rooted ARGUMENT...: ifstool under $ROOT.
rooted() {
	"$IFSTOOL" --sysroot "$ROOT" "$@"
}

# field FILTER: of the last JSON line in $out.
field() {
	# shellcheck disable=SC2154 # run sets it
	jq -rs "last | $1" <<<"$out"
}

# has_lines FILE N
has_lines() {
	[ -f "$1" ] && [ "$(wc -l <"$1")" -ge "$2" ]
}

# near NAME VALUE TRUTH TOLERANCE
near() {
	local low high

	read -r low high < <(awk -v t="$3" -v d="$4" 'BEGIN { print t - d, t + d }')
	between "$1 ($2 against $3)" "$2" "$low" "${3:+$high}"
}
