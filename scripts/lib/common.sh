# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Places and messages that the scripts share.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/ifs
LINUX_VERSIONS=(6.12 6.18)
# Debian has this release only as a source package, among the backports to 13.
LINUX_BACKPORT=6.18.15-1~bpo13+1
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

# select_linux VERSION: its series, its part of the cache and its sources.
# shellcheck disable=SC2034 # for the callers
select_linux() {
	[[ " ${LINUX_VERSIONS[*]} " == *" $1 "* ]] ||
		die "there is no series for Linux '$1'; choose from: ${LINUX_VERSIONS[*]}"
	export IFS_LINUX=$1
	PATCHES=$TOP/kernel-patches/$1 LINUX_CACHE=$CACHE/linux-$1
	LINUX_TARBALL=$LINUX_CACHE/linux_${LINUX_BACKPORT%%-*}.orig.tar.xz
	if [ "$1" = "${LINUX_VERSIONS[0]}" ]; then
		PATCHES=$TOP/kernel-patches LINUX_CACHE=$CACHE/linux
		LINUX_TARBALL=/usr/src/linux-source-$1.tar.xz
	fi
	LINUX_TARBALL=${IFS_LINUX_TARBALL:-$LINUX_TARBALL} LINUX_BASE=$LINUX_CACHE/base
}

# visit_linux VERSION, in a subshell: the user's tarball is only of the one that they chose.
visit_linux() {
	[ "$1" = "$IFS_LINUX" ] || unset IFS_LINUX_TARBALL
	select_linux "$1"
}

# mirror LABEL: where this machine's apt finds the archive with that label.
# shellcheck disable=SC2016 # expanded by apt
mirror() {
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | grep -m1 . ||
		! echo "apt has no source for $1; add one, and run apt-get update" >&2
}

# with_apt SUITE ARCH COMMAND...: apt's commands see only that suite of Debian, and
# the machine's own lists stay as they are.
with_apt() (
	state=$(mktemp -d)
	trap 'rm -rf "$state"' EXIT
	uri=$(mirror Debian) || exit
	mkdir -p "$state"/{lists/partial,none}
	for type in deb deb-src; do
		echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $1 main"
	done >"$state/sources.list"
	printf '%s "%s";\n' Dir::Etc::sourcelist "$state/sources.list" \
		Dir::Etc::sourceparts "$state/none" Dir::State::lists "$state/lists" \
		Dir::State::status /dev/null Dir::Cache "$state" APT::Architecture "$2" \
		APT::Architectures:: "$2" APT::Sandbox::User root >"$state/apt.conf"
	export APT_CONFIG=$state/apt.conf
	apt-get -qq update && "${@:3}"
)

# Makes sure of $LINUX_TARBALL.
fetch_linux() (
	[ ! -f "$LINUX_TARBALL" ] || exit 0
	[[ $LINUX_TARBALL == "$LINUX_CACHE"/* ]] ||
		die "$LINUX_TARBALL is missing; run: scripts/deps vm"
	say "fetching Linux $LINUX_BACKPORT"
	rm -rf "$LINUX_CACHE/fetch"
	mkdir -p "$LINUX_CACHE/fetch" && cd "$LINUX_CACHE/fetch" || exit
	with_apt trixie-backports amd64 apt-get -qq source --download-only --only-source \
		"linux=$LINUX_BACKPORT" >&2 ||
		die "cannot fetch it; set IFS_LINUX_TARBALL to a tarball of Linux $IFS_LINUX.y"
	mv "${LINUX_TARBALL##*/}" .. && rm -rf "$PWD"
)

base_id() {
	fetch_linux && stat -L -c '%s %Y' "$LINUX_TARBALL"
}

# Unpacks the pristine Linux tree, anew if Debian has updated it.
unpack_base() (
	id=$(base_id) || exit
	mkdir -p "$LINUX_CACHE"
	exec 8>"$LINUX_CACHE/base.lock"
	flock 8
	[ "$(cat "$LINUX_BASE.id" 2>/dev/null)" != "$id" ] || exit 0

	say "unpacking $LINUX_TARBALL"
	rm -rf "$LINUX_BASE.id" "$LINUX_BASE" "$LINUX_CACHE/src" "$LINUX_CACHE/build"
	mkdir "$LINUX_BASE"
	tar -xf "$LINUX_TARBALL" -C "$LINUX_BASE" --strip-components=1 || exit
	echo "$id" >"$LINUX_BASE.id"
)

select_linux "${IFS_LINUX:-${LINUX_VERSIONS[0]}}"
