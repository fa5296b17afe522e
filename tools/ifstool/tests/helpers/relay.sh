# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# relay NAME COMMAND...: makes the TAP that COMMAND prints part of our own.
relay() {
	local line status=0

	"${@:2}" >"$TMP/relayed" 2>&1 || status=$?
	while IFS= read -r line; do
		case $line in
		"ok "*) pass "$1: ${line#* - }" ;;
		"not ok "*) fail "$1: ${line#* - }" ;;
		1..*) ;;
		*) diag "${line#\# }" ;;
		esac
	done <"$TMP/relayed"
	is "$1: exit status" $status 0
}
