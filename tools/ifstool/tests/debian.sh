# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A clean, minimal Debian 12 in $ROOT. It needs root, and Debian's mirror.

# Bootstrapped once, then unpacked from the cache.
make_root() {
	local base=${XDG_CACHE_HOME:-$HOME/.cache}/ifs/debootstrap/bookworm.tar

	mkdir -p "$ROOT" "${base%/*}"
	if [ -f "$base" ]; then
		tar -C "$ROOT" -xf "$base"
	else
		unshare --mount debootstrap --variant=minbase bookworm "$ROOT" &&
			rm "$ROOT"/var/cache/apt/archives/*.deb &&
			tar -C "$ROOT" -cf "$base.$$" . && mv "$base.$$" "$base"
	fi && cp /etc/hosts /etc/resolv.conf "$ROOT/etc" && add_security_suite
}

# Debian's installer and images turn this suite on; debootstrap does not.
add_security_suite() {
	sed -i 'p; s| bookworm |-security bookworm-security |' "$ROOT/etc/apt/sources.list"
}

# The mounts are in a namespace of their own, and end with the command. The root
# is one too, or nothing within it could make a namespace.
# shellcheck disable=SC2016 # expanded by the inner shell
in_root() {
	unshare --mount sh -c 'mount --bind "$0" "$0" && for dir in proc sys dev; do
		mount --rbind /$dir "$0/$dir" || exit
	done && exec env -u IFSTOOL -u TMPDIR chroot "$0" "$@"' "$ROOT" "$@"
}
