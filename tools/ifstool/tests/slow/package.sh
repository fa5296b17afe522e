#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The last commit, installed by make and as a package in a clean Debian root.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/debian.sh
. "$TESTS_DIR/debian.sh"

CLONE=$TMP/ifs
ROOT=$TMP/root
# shellcheck disable=SC2016 # expanded by the inner shell
MAIN_JOB='cd "$(mktemp -d -p "$1")" &&
	ifstool monitor -G / -d 1 -i 0.25 >/dev/null &&
	ifstool report -b capture.csv >/dev/null &&
	grep -q Dygraph report.html && ifstool summary --json capture.csv'

# records HOW COMMAND...: COMMAND runs the main job and prints its summary.
records() {
	run "${@:2}"
	[ "$status" -eq 0 ] || diag "$err"
	is "$1: records and reports" \
		"$(jq '.cgroups[0] | .samples > 1 and .categories.rundelay != null' <<<"$out")" true
}

test_make_install() {
	local make=(make -s -C "$CLONE" -j"$(nproc)" O="$TMP/build" CFLAGS=-O0)
	local prefix=$TMP/prefix

	check "make install" "${make[@]}" install PREFIX="$prefix"
	check "make install with DESTDIR" \
		"${make[@]}" install PREFIX=/opt/ifs DESTDIR="$TMP/a stage"
	check "the unit runs the binary under PREFIX" \
		grep -rq '^ExecStart=/opt/ifs/bin/ifstool ' "$TMP/a stage/opt/ifs/lib"
	"${make[@]}" uninstall PREFIX=/opt/ifs DESTDIR="$TMP/a stage"
	is "uninstall leaves no file" "$(find "$TMP/a stage" ! -type d)" ""
	mv "$CLONE" "$CLONE.away"
	rm -r "$TMP/build"
	records "make install" env PATH="$prefix/bin:$PATH" sh -c "$MAIN_JOB" - "$TMP"
	mv "$CLONE.away" "$CLONE"
}

test_package() {
	local command missing=

	check "the package builds" env -C "$CLONE" dpkg-buildpackage -us -uc
	check "lintian finds no error" lintian --fail-on error "$TMP"/*.changes
	check "a clean root" make_root bookworm
	cp "$TMP"/ifstool_*.deb "$ROOT/ifstool.deb"
	check "apt installs the package there" \
		in_root sh -c 'apt-get update && apt-get install -y --no-install-recommends /ifstool.deb'
	records "the package" in_root sh -c "$MAIN_JOB" - /tmp
	is "its version is the tool's" "$(in_root ifstool --version)" \
		"ifstool $(dpkg-deb -f "$ROOT/ifstool.deb" Version)"
	like "a probe runs by its own name" "$(in_root cpujitter --help)" cpujitter
	like "so does intp" "$(in_root intp -d 0.1 --metrics cpu)" netp
	check "which has a man page and completion" in_root test \
		-s /usr/share/man/man1/intp.1.gz -a -s /usr/share/bash-completion/completions/intp
	for command in $(in_root ifstool --help |
		sed -n '/^Commands:/,/^$/s/^  \(\S*\).*/\1/p'); do
		[ -s "$ROOT/usr/share/man/man1/ifstool-$command.1.gz" ] ||
			missing+=" $command"
	done
	is "each command has a man page" "${command:+missing:}$missing" missing:
	check "completion is installed" \
		test -s "$ROOT/usr/share/bash-completion/completions/ifstool"
	check "so is the unit" ls "$ROOT"/lib/systemd/system/ifstool*.service
	is "which is not enabled" "$(find "$ROOT/etc" -name 'ifstool*.service')" ""
	check "the package can be purged" in_root dpkg --purge ifstool
}

[ "$EUID" -eq 0 ] || skip_all "needs root"
for tool in debootstrap dh dpkg-buildpackage git lintian; do
	command -v $tool >/dev/null || skip_all "no $tool: run scripts/deps slow"
done
git -c advice.detachedHead=false clone -q "$TOP" "$CLONE" || skip_all "not a git checkout"
test_make_install
test_package
finish
