# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A clean, minimal Debian in $ROOT. It needs root, and Debian's mirror.

# shellcheck source=scripts/lib/common.sh
. "$TOP/scripts/lib/common.sh"

# make_root SUITE: bootstrapped once, then unpacked from the cache.
make_root() {
	local suite=$1 main security base

	base=$CACHE/debootstrap/$suite.tar
	main=$(mirror Debian) && security=$(mirror Debian-Security) || return
	mkdir -p "$ROOT" "${base%/*}"
	if [ -f "$base" ]; then
		tar -C "$ROOT" -xf "$base"
	else
		unshare --mount debootstrap --variant=minbase "$suite" "$ROOT" "$main" &&
			rm "$ROOT"/var/cache/apt/archives/*.deb &&
			tar -C "$ROOT" -cf "$base.$$" . && mv "$base.$$" "$base"
	fi && cp /etc/hosts /etc/resolv.conf "$ROOT/etc" || return
	# Debian's installer and images turn security on; debootstrap does not.
	printf 'deb %s %s main\n' "$main" "$suite" "$security" "$suite-security" \
		>"$ROOT/etc/apt/sources.list"
}

# The mounts are in a namespace of their own, and end with the command. The root
# is one too, or nothing within it could make a namespace.
# shellcheck disable=SC2016 # expanded by the inner shell
in_root() {
	unshare --mount sh -c 'mount --bind "$0" "$0" && for dir in proc sys dev; do
		mount --rbind /$dir "$0/$dir" || exit
	done && exec env -u IFSTOOL -u TMPDIR chroot "$0" "$@"' "$ROOT" "$@"
}
