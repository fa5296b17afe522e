# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# TAP helpers. A test sources this file, makes its checks and calls finish.
#
#   $IFSTOOL     the binary             $FIXTURES    tests/fixtures
#   $TOP         the checkout           $IFS_SHARED  outside samples, if any
#   $TMP         a scratch folder, removed at exit

TESTS_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
TOP=$(cd "$TESTS_DIR/../../.." && pwd)
TMP=$(mktemp -d)
export FIXTURES=$TESTS_DIR/fixtures
export IFSTOOL=${IFSTOOL:-$TOP/tools/ifstool/ifstool}
export IFS_SHARED=${IFS_SHARED:-$TOP/../shared}
export XDG_STATE_HOME=$TMP/state
export LC_ALL=C.UTF-8

tap_count=0
tap_failed=0
tap_cleanups=()

# at_exit CODE: run CODE when the test ends, last registered first.
at_exit() {
	tap_cleanups=("$*" "${tap_cleanups[@]}")
}

tap_cleanup() {
	local code

	# A background job that is killed before its exec still has this trap.
	[ "$BASHPID" -eq $$ ] || return 0
	for code in "${tap_cleanups[@]}"; do
		eval "$code"
	done
	rm -rf "$TMP"
}
trap tap_cleanup EXIT
trap 'exit 2' INT TERM HUP

# diag TEXT...
diag() {
	printf '%s\n' "$@" | sed 's/^/# /'
}

# pass NAME
pass() {
	echo "ok $((++tap_count)) - $1"
}

# fail NAME [DETAIL...]
fail() {
	echo "not ok $((++tap_count)) - $1"
	tap_failed=1
	[ $# -lt 2 ] || diag "${@:2}"
}

# skip NAME REASON
skip() {
	echo "ok $((++tap_count)) - $1 # SKIP $2"
}

# skip_all REASON
skip_all() {
	skip "${0##*/}" "$1"
	finish
}

finish() {
	echo "1..$tap_count"
	exit $tap_failed
}

# run COMMAND...: leaves $status, $out and $err.
run() {
	status=0
	"$@" >"$TMP/.out" 2>"$TMP/.err" || status=$?
	# shellcheck disable=SC2034 # read by the tests
	out=$(<"$TMP/.out")
	err=$(<"$TMP/.err")
}

# check NAME COMMAND...: COMMAND succeeds.
check() {
	if "${@:2}" >"$TMP/.check" 2>&1; then
		pass "$1"
	else
		fail "$1" "failed: ${*:2}" "$(head -n 30 "$TMP/.check")"
	fi
}

# is NAME ACTUAL EXPECTED
is() {
	if [ "$2" = "$3" ]; then
		pass "$1"
	else
		fail "$1" "expected: $3" "actual:   $2"
	fi
}

# like NAME TEXT REGEX
like() {
	if [[ $2 =~ $3 ]]; then
		pass "$1"
	else
		fail "$1" "expected a match of: $3" "actual: $2"
	fi
}

# unlike NAME TEXT REGEX
unlike() {
	if [[ $2 =~ $3 ]]; then
		fail "$1" "expected no match of: $3" "actual: $2"
	else
		pass "$1"
	fi
}

# between NAME VALUE LOW HIGH: the ends are included; fractions are allowed.
between() {
	if [[ $2 =~ ^-?[0-9.]+(e[-+]?[0-9]+)?$ ]] &&
		awk -v v="$2" -v lo="$3" -v hi="$4" \
			'BEGIN { exit !(v + 0 >= lo + 0 && v + 0 <= hi + 0) }'; then
		pass "$1"
	else
		fail "$1" "expected: $3 to $4" "actual:   $2"
	fi
}

# refuses NAME REGEX COMMAND...: exit 2, REGEX on stderr, nothing on stdout.
refuses() {
	run "${@:3}"
	if [ $status -eq 2 ] && [ -z "$out" ] && [[ $err =~ $2 ]]; then
		pass "$1"
	else
		fail "$1" "expected exit 2 and: $2" "exit $status: $err" "$out"
	fi
}

# wait_for SECONDS COMMAND...: retry until COMMAND succeeds.
wait_for() {
	local end=$((SECONDS + $1))

	until "${@:2}"; do
		[ $SECONDS -le $end ] || return 1
		sleep 0.05
	done
}

# interrupts_on CPU: how many it has taken, of all kinds.
interrupts_on() {
	awk -v cpu="CPU$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == cpu) at = i + 1 }
		NR > 1 { sum += $at } END { printf "%.0f", sum }' /proc/interrupts
}
