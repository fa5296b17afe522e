#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The build, with stand-ins for a clang and a libbpf newer than Debian 12's.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

MAKE=(env -u MAKEFLAGS -u WERROR make -s -C "$TOP/tools/ifstool" O="$TMP/build")

# builds_bpf NAME CLANG
builds_bpf() {
	check "$1" "${MAKE[@]}" -B WERROR=-Werror CLANG="$2" \
		"$TMP/build/skeletons/ifs.skel.h"
}

command -v clang >/dev/null || skip_all "needs clang"

cat >"$TMP/clang" <<'EOF'
#!/bin/sh
[ "$1" != -print-multiarch ] && exec clang "$@"
EOF
chmod +x "$TMP/clang"
builds_bpf "clang without -print-multiarch, as 19 is" "$TMP/clang"

mkdir "$TMP/bpf"
cat >"$TMP/bpf/bpf_helpers.h" <<'EOF'
#include_next <bpf/bpf_helpers.h>
#ifndef likely
#define likely(cond) (__builtin_expect(!!(cond), 1))
#define unlikely(cond) (__builtin_expect(!!(cond), 0))
#endif
EOF
builds_bpf "libbpf with likely() and unlikely(), as 1.6 is" "clang -isystem $TMP"

unlike "a warning does not stop a user's build" "$("${MAKE[@]}" -nB)" -Werror
like "control: it can be asked to" "$("${MAKE[@]}" -nB WERROR=-Werror)" -Werror
finish
