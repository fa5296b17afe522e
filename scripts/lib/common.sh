# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Places and messages that the scripts share.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/ifs
LINUX_TARBALL=${IFS_LINUX_TARBALL:-/usr/src/linux-source-6.12.tar.xz}
LINUX_BASE=$CACHE/linux/base
# shellcheck disable=SC2034 # scripts/vm says it, and scripts/test looks for it
EMULATOR_FAULT="QEMU ran a breakpoint that Linux had removed; run it again"
export TOP

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 2
}

# Prints the comment at the top of the script, and exits with STATUS.
usage() {
	sed -n '3,/^[^#]/s/^# \{0,1\}//p' "$0" >&"$(($1 ? 2 : 1))"
	exit "$1"
}

# need PROGRAM SET: PROGRAM comes with that set of scripts/deps.
need() {
	command -v "$1" >/dev/null ||
		die "$1 is not installed; run: scripts/deps $2"
}

# digest PATH...: one hash of the names and contents of files in the checkout.
digest() {
	(cd "$TOP" && find "$@" -type f -print0 | LC_ALL=C sort -z |
		xargs -0 sha256sum) | sha256sum | cut -c1-16
}

base_id() {
	[ -f "$LINUX_TARBALL" ] ||
		die "$LINUX_TARBALL is missing; run: scripts/deps vm"
	stat -L -c '%s %Y' "$LINUX_TARBALL"
}

# Unpacks the pristine Linux tree, anew if Debian has updated it.
unpack_base() (
	id=$(base_id) || exit
	mkdir -p "$CACHE/linux"
	exec 8>"$CACHE/linux/base.lock"
	flock 8
	[ "$(cat "$LINUX_BASE.id" 2>/dev/null)" != "$id" ] || exit 0

	say "unpacking $LINUX_TARBALL"
	rm -rf "$LINUX_BASE.id" "$LINUX_BASE" "$CACHE/linux/src" "$CACHE/linux/build"
	mkdir "$LINUX_BASE"
	tar -xf "$LINUX_TARBALL" -C "$LINUX_BASE" --strip-components=1 || exit
	echo "$id" >"$LINUX_BASE.id"
)
