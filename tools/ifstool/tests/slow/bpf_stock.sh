#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The same binary on Debian's own 6.1 and 6.12 kernels, which are unpacked into
# the cache and never installed.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

STOCK=${XDG_CACHE_HOME:-$HOME/.cache}/ifs/stock

# unpack SERIES: only the kernel and the modules that a guest needs.
unpack() (
	set -e -o pipefail
	package=$(apt-cache search --names-only \
		"^linux-image-$1\.[0-9.-]+(\+deb[0-9]+)?-amd64-unsigned$" |
		cut -d' ' -f1 | sort -V | tail -n 1)
	rm -rf "$STOCK/new"
	mkdir -p "$STOCK/new"
	cd "$STOCK/new"
	apt-get -qq -o APT::Sandbox::User=root download "${package:?not found}"
	dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards '*/vmlinuz*' \
		'*/modules.*' '*/9p/*' '*/fs/*fs*/*fs*.ko*' '*/fscache*' \
		'*/virtio*' '*/veth.ko*'
	rm ./*.deb
	mv "$STOCK/new" "$STOCK/$1"
)

# try SERIES CGROUP_MODE SCENE...
try() {
	local name="Linux $1, cgroup $2"

	if [ ! -d "$STOCK/$1" ] && ! unpack "$1" >"$TMP/log" 2>&1; then
		skip "$name" "cannot fetch Debian's kernel: $(tail -n 1 "$TMP/log")"
		return
	fi
	relay "$name" "$TOP/scripts/vm" --kernel "$STOCK/$1" --cgroup "$2" -- \
		"$TESTS_DIR/helpers/perform" bpf "${@:3}"
}

# shellcheck source=tools/ifstool/tests/helpers/relay.sh
. "$TESTS_DIR/helpers/relay.sh"

try 6.1 v1 neighbour quota sleep family migration
try 6.12 v2 neighbour quota sleep family migration
finish
