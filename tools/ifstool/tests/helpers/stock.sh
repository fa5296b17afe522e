# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian's own kernels, which are unpacked into the cache and never installed.

# shellcheck source=scripts/lib/common.sh
. "$TOP/scripts/lib/common.sh"
# shellcheck source=tools/ifstool/tests/helpers/relay.sh
. "$TESTS_DIR/helpers/relay.sh"

# download_kernel SERIES ARCH
download_kernel() {
	local package

	package=$(apt-cache search --names-only \
		"^linux-image-$1\.[0-9.-]+(\+deb[0-9]+)?-$2$" |
		cut -d' ' -f1 | sort -V | tail -n 1)
	apt-get -qq -o APT::Sandbox::User=root download "${package:?not found}"
}

# unpack_kernel SERIES ARCH DIR
unpack_kernel() (
	rm -rf "$3.new"
	mkdir -p "$3.new" && cd "$3.new" || exit
	if [ "$1" = 6.18 ]; then
		with_apt trixie-backports "$2" download_kernel "$1" "$2"
	else
		download_kernel "$1" "$2"
	fi || exit
	dpkg -x ./*.deb . && rm ./*.deb && mv "$3.new" "$3"
)

# fetch_stock NAME SERIES ARCH: sets $stock, or skips the test NAME and fails.
fetch_stock() {
	stock=$CACHE/debian-linux/$2-$3
	[ -d "$stock" ] || unpack_kernel "$2" "$3" "$stock" >"$TMP/log" 2>&1 ||
		! skip "$1" "cannot fetch Debian's kernel: $(tail -n 1 "$TMP/log")"
}

# on_stock SERIES ARCH CGROUP_MODE COMMAND...: relays its TAP.
on_stock() {
	local name="Linux $1 on $2, cgroup $3"

	fetch_stock "$name" "$1" "$2" || return 0
	relay "$name" "$TOP/scripts/vm" --timeout 1200 --kernel "$stock" --cgroup "$3" -- "${@:4}"
}
