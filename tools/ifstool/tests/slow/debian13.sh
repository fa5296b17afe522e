#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The last commit on a clean Debian 13: it builds with no warning, installs, and
# its BPF programs, from that clang and libbpf, measure the truth.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/debian.sh
. "$TESTS_DIR/debian.sh"
# shellcheck source=tools/ifstool/tests/helpers/relay.sh
. "$TESTS_DIR/helpers/relay.sh"

ROOT=$TMP/root
MAKE=(in_root make -s -C /ifs -j"$(nproc)" WERROR=-Werror)

# must NAME COMMAND...: nothing after it can work without it.
must() {
	if "${@:2}" >"$TMP/log" 2>&1; then
		pass "$1"
	else
		fail "$1" "$(grep -v '^  CC ' "$TMP/log" | tail -n 30)"
		finish
	fi
}

[ "$EUID" -eq 0 ] || skip_all "needs root"
command -v debootstrap >/dev/null || skip_all "no debootstrap: run scripts/deps slow"
git -C "$TOP" rev-parse HEAD >/dev/null 2>&1 || skip_all "not a git checkout"

must "a clean root" make_root trixie
git -c advice.detachedHead=false clone -q "$TOP" "$ROOT/ifs"
must "scripts/deps installs what the build needs" in_root /ifs/scripts/deps build
diag "$(in_root dpkg-query -W gcc clang libbpf-dev)"
must "it builds with no warning" "${MAKE[@]}" all man
must "it installs" "${MAKE[@]}" install
must "what the tests need" in_root apt-get install -y --no-install-recommends check jq
relay unit "${MAKE[@]}" --no-print-directory check
like "intp runs by its own name, with BPF" \
	"$(in_root intp --json --metrics nets -d 0.1)" '"nets":\{[^}]*"backend":"bpf"'
relay bpf in_root /ifs/tools/ifstool/tests/helpers/perform bpf neighbour quota sleep
check "a recording becomes a report" in_root sh -c 'cd /tmp &&
	ifstool monitor --source bpf -G / -d 1 -i 0.25 &&
	ifstool report -b capture.csv && grep -q Dygraph report.html'
finish
