# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Live commands on a mock host and a virtual clock. Source lib.sh first.

cc -shared -fPIC -D_GNU_SOURCE -o "$TMP/virtual_clock.so" \
	"$TESTS_DIR/helpers/virtual_clock.c" || exit 2

# staged ARGUMENT...: ifstool on a fresh host in ./root, which each tick moves on.
staged() {
	local node=(python3 -S "$FIXTURES/frozen/node.py" root)

	rm -rf root
	"${node[@]}" 0
	ON_TICK=${node[*]@Q} LD_PRELOAD=$TMP/virtual_clock.so \
		"$IFSTOOL" --sysroot root "$@"
}
