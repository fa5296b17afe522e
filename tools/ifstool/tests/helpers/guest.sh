# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# move_to_guest "$@": runs the whole test again in a guest, and returns only there.
move_to_guest() {
	local self

	[ "$1" != --inside ] || return 0
	self=$(realpath "$0")
	cd "$TMP" || exit 2
	"$TOP/scripts/vm" -- env IFSTOOL="$IFSTOOL" "$self" --inside
	exit
}
