# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # run, in lib.sh, sets $out and $err
# Made-up hosts for the tests of look-up. Source it after lib.sh.

# new_host: an empty $ROOT, on which the procfs source opens.
new_host() {
	ROOT=$(mktemp -d "$TMP/host[1] XXXXXX")
	put /proc/self/schedstat "1 1 1"
}

# put FILE TEXT
put() {
	mkdir -p "$ROOT${1%/*}"
	printf '%s\n' "$2" >"$ROOT$1"
}

# cgroups DIR...: full paths within $ROOT.
cgroups() {
	local dir

	mkdir -p "${@/#/$ROOT}"
	for dir; do
		: >"$ROOT$dir/tasks"
		: >"$ROOT$dir/cgroup.threads"
	done
}

doctor() {
	"$IFSTOOL" --sysroot "$ROOT" doctor --source procfs "$@"
}

# shows NAME FILTER EXPECTED OPTION...: what jq makes of doctor's answer.
shows() {
	run doctor --json "${@:4}"
	[ -n "$out" ] || diag "$err"
	is "$1" "$(jq -r "$2" <<<"$out")" "$3"
}

# finds NAME CGROUP OPTION...
finds() {
	shows "$1" .cgroup "${@:2}"
}
