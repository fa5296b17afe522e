#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The BPF source on Debian's arm64 kernel. The tool is cross-built against Debian's
# packages, which are unpacked into the cache, and runs among them.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stock.sh
. "$TESTS_DIR/helpers/stock.sh"

mapfile -t PACKAGES < <(
	sed -n '/^build:/,/^$/p' "$TOP/scripts/packages" | grep -oE '\S+-dev|r-mathlib'
	printf '%s\n' bash coreutils findutils gawk grep jq libc-bin sed util-linux
)
ROOT=$CACHE/arm64-root-$(cksum <<<"${PACKAGES[*]}" | cut -d' ' -f1)

# A link to an absolute path would lead the linker out of the root.
unpack_root() (
	rm -rf "$ROOT.new"
	mkdir -p "$ROOT.new"/{debs/partial,dev,proc,sys,tmp,ifs} && cd "$ROOT.new" || exit
	with_apt bookworm arm64 apt-get -qq -o Dir::Cache::archives="$PWD/debs" install \
		--download-only --no-install-recommends "${PACKAGES[@]}" || exit
	for deb in debs/*.deb; do
		dpkg -x "$deb" . || exit
	done
	find . -type l -lname '/*' -printf '%l %p\n' | while read -r target link; do
		ln -sfnr ".$target" "$link"
	done
	ln -s gawk usr/bin/awk && rm -r debs && mv "$ROOT.new" "$ROOT"
)

cross_build() {
	PKG_CONFIG_SYSROOT_DIR=$ROOT \
		PKG_CONFIG_LIBDIR=$ROOT/usr/lib/aarch64-linux-gnu/pkgconfig:$ROOT/usr/lib/pkgconfig \
		make -s -j"$(nproc)" -C "$TOP/tools/ifstool" O="$ROOT/build" WERROR=-Werror \
		CROSS_COMPILE=aarch64-linux-gnu- PKG_CONFIG=pkg-config \
		CC="aarch64-linux-gnu-gcc --sysroot=$ROOT"
}

command -v aarch64-linux-gnu-gcc >/dev/null || skip_all "no cross compiler: run scripts/deps slow"
[ -d "$ROOT" ] || unpack_root >"$TMP/log" 2>&1 ||
	skip_all "cannot fetch Debian's packages: $(tail -n 1 "$TMP/log")"
check "the tool builds for arm64" cross_build

# shellcheck disable=SC2016 # for the guest's shell
on_stock 6.18 arm64 v2 sh -ec '
	for dir in dev proc sys tmp; do mount -o rbind /$dir "$0/$dir"; done
	mount -o bind "$1" "$0/ifs"
	shift
	exec chroot "$0" /usr/bin/env PATH=/usr/bin:/bin IFSTOOL=/build/ifstool \
		WORKLOAD=/build/tests/workload /ifs/tools/ifstool/tests/helpers/perform "$@"
' "$ROOT" "$TOP" bpf neighbour quota sleep family migration
finish
