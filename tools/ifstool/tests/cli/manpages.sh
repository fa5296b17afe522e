#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# --help, the man pages and bash completion name the same commands and options.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/completion/ifstool.bash
. "$TOP/tools/ifstool/completion/ifstool.bash"

MAN=$TMP/man

words() {
	sort -u | paste -sd' '
}

options() {
	grep -oP '(?<![\w-])--?[A-Za-z][\w-]*' | grep -vxE -- '-h|--help' | words
}

in_help() {
	"$IFSTOOL" "$@" --help | grep -oP '^  (-\w |(-\w, |    )--\S+)' | options
}

# The terms of lists that begin with an option, less troff's escapes.
in_man() {
	sed -nE '/^\.TP/ { n; s/^\.BI? +//; s/\\f[A-Z]|\\[&%]|\\//g; /^-/p }' \
		"$MAN/$1.1" | options
}

# offered WORD...: the last word is being typed.
offered() {
	COMP_WORDS=("$@")
	COMP_CWORD=$(($# - 1))
	_ifstool "$1"
	printf '%s\n' "${COMPREPLY[@]}" | words
}

# agree PAGE [COMMAND]
agree() {
	local help

	help=$(in_help "${@:2}")
	like "$1: --help lists options" "$help" "--"
	is "$1: the man page has the same" "$(in_man "$1")" "$help"
	is "$1: so has completion" \
		"$(offered "$IFSTOOL" "${@:2}" - | options)" "$help"
}

command -v rst2man >/dev/null || skip_all "rst2man is not installed"
check "the man pages build with no warning" \
	make -s -k -C "$TOP/tools/ifstool" O="$TMP" man

commands=$("$IFSTOOL" --help | sed -n '/^Commands:/,/^$/s/^  \(\S*\).*/\1/p' | words)
like "--help lists commands" "$commands" "monitor"
is "each has a page, and no page is left over" \
	"$(find "$MAN" -name 'ifstool-*' | sed 's/.*ifstool-//; s/\.1$//' | words)" \
	"$commands"
is "completion offers them" "$(offered "$IFSTOOL" "")" "$commands"
agree ifstool
for command in $commands; do
	agree "ifstool-$command" "$command"
	check "ifstool(1) points to $command" \
		grep -qE "(fB|^\\.B |-)$command\\b" "$MAN/ifstool.1"
done

is "a command after --sysroot" "$(offered "$IFSTOOL" --sysroot / doc)" doctor
is "a source" "$(offered "$IFSTOOL" monitor --source p)" procfs
is "a source after =" "$(offered "$IFSTOOL" monitor --source = b)" bpf
is "nothing for a time" "$(offered "$IFSTOOL" monitor -d "")" ""
like "a process" " $(offered "$IFSTOOL" monitor -p $$) " " $$ "
is "no options of ours after --" "$(offered "$IFSTOOL" run -- ls -)" ""
ln -s "$IFSTOOL" "$TMP/cpujitter"
is "a probe's own name completes as the command does" \
	"$(offered "$TMP/cpujitter" --)" "$(offered "$IFSTOOL" cpujitter --)"

# The binary under test stands in for a build.
cp "$IFSTOOL" "$TMP/ifstool"
make -s -C "$TOP/tools/ifstool" O="$TMP" -o "$TMP/ifstool" PREFIX="$TMP/usr" install
for command in intp cpujitter memjitter irqjitter; do
	like "$command is installed under its own name" \
		"$("$TMP/usr/bin/$command" --help)" "^Usage: (ifstool )?$command "
	check "with its man page" cmp "$TMP/usr/share/man/man1/$command.1" "$MAN/ifstool-$command.1"
	check "and completion" bash -c ". $TMP/usr/share/bash-completion/completions/$command &&
		complete -p $command"
done
like "intp -p PID -i 100ms" \
	"$("$TMP/usr/bin/intp" -p $$ -i 100ms -d 0.1 --metrics cpu --no-header 2>&1)" $'--\t[0-9]+$'
finish
