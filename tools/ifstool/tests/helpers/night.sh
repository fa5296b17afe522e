# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Records the night of night_tick in virtual time. Source lib.sh first.

# shellcheck source=tools/ifstool/tests/sysroot.sh
. "$TESTS_DIR/sysroot.sh"

NIGHT_START=1798192800 # as in virtual_clock.c
export DB JOB=$'ci/it\'s $(id) <b>\e[2J' WALL_SHIFT=$TMP/shift ROOT AT_TICK
DB=kubepods/pod0a1b2c3d-1111-2222-3333-444455556666/3f2a$(printf %060d 1)

gcc -D_GNU_SOURCE -shared -fPIC -o "$TMP/night_clock.so" "$TESTS_DIR/helpers/virtual_clock.c"
new_host
put /proc/self/mountinfo "30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw"
put /proc/sys/kernel/random/boot_id first

# night SHIFT COMMAND...: runs ifstool, with the night that many seconds late.
night() {
	echo "$1" >"$WALL_SHIFT"
	put "/var/log/containers/db-0_shop_postgres-${DB##*/}.log" ""
	AT_TICK='' "$TESTS_DIR/helpers/night_tick" 0
	"${NIGHT_PREFIX[@]}" env LD_PRELOAD="$TMP/night_clock.so" ON_TICK="$TESTS_DIR/helpers/night_tick" \
		"$IFSTOOL" --sysroot "$ROOT" "${@:2}" --source kernel --metrics none
}

# at SECOND: as a date and time.
at() {
	date -ud "@$((NIGHT_START + $1))" +%FT%TZ
}

# totals SUMMARY_ARGUMENT...: all that a dump must keep.
totals() {
	"$IFSTOOL" summary --json "$@" 2>/dev/null |
		jq -Sc '.cgroups | sort_by(.cgroup)[] | del(.samples)'
}

# loss CGROUP SUMMARY_ARGUMENT...: in ms.
loss() {
	"$IFSTOOL" summary --json -G "$@" 2>/dev/null | jq '.cgroups[0].lost_ns | tonumber / 1e6'
}

# gaps DIR [OPTION]...: one line each.
gaps() {
	"$IFSTOOL" incidents --json --history "$@" |
		jq -r '.gaps[] | "\(.from[11:19]) \(.to[11:19]) \(.cause)"'
}
