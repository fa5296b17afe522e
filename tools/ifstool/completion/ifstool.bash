# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for ifstool. Commands, options and the kinds of their values come
# from --help, so they are always those of the binary being completed.

# Prints "OPTION VALUE" for each spelling of each option of the given command.
_ifstool_options() {
	"$@" --help 2>/dev/null | awk '
		/^Options:/ { on = 1; next }
		on && /^$/ { exit }
		on && /^  -. / { sub(/^  /, ""); sub(/  .*/, ""); print }
		on && /^  (-., |    )--/ {
			letter = substr($0, 3, 2)
			$0 = substr($0, 7)
			sub(/  .*/, "")
			print $1, $2
			if (letter != "  ")
				print letter, $2
		}'
}

_ifstool_commands() {
	"$1" --help 2>/dev/null |
		awk '/^$/ { on = 0 } on { print $1 } /^Commands:/ { on = 1 }'
}

_ifstool_sources() {
	[ "${1##*/}" = ifstool ] || set -- ifstool
	"$1" monitor --help 2>/dev/null | sed -n 's/^ *--source NAME *//p' |
		sed 's/ (default)//; s/,\| or / /g' | xargs -n 1
}

# Reads candidates, one a line. They may be users' text, so none is evaluated.
_ifstool_offer() {
	local word

	while IFS= read -r word; do
		[[ $word != "$1"* ]] || COMPREPLY+=("$word")
	done
}

_ifstool_cgroups() {
	local top dir

	for top in /sys/fs/cgroup{,/unified,/cpu}; do
		[ -e "$top/cgroup.procs" ] || continue
		for dir in "$top/$1"*/; do
			[ ! -d "$dir" ] || printf '%s\n' "${dir#"$top/"}"
		done
	done
}

# _ifstool_value OPTION VALUE_NAME TYPED PROGRAM
_ifstool_value() {
	case $1:$2 in
	--source:*)
		_ifstool_offer "$3" < <(_ifstool_sources "$4")
		;;
	*:CGROUP)
		compopt -o filenames -o nospace 2>/dev/null
		_ifstool_offer "$3" < <(_ifstool_cgroups "$3")
		;;
	*:PID*)
		_ifstool_offer "$3" < <(cd /proc && printf '%s\n' [1-9]*)
		;;
	*:DIR)
		compopt -o dirnames 2>/dev/null
		;;
	*:FILE | *:CSV | *:PATH | *:HTML)
		compopt -o default 2>/dev/null
		;;
	esac
}

_ifstool() {
	local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=("${1/#\~/$HOME}") options option value i

	COMPREPLY=()
	[ "${1##*/}" = ifstool ] || command+=(--help)
	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		--) compopt -o default -o bashdefault 2>/dev/null; return ;;
		--sysroot) [ "${COMP_WORDS[++i]}" != = ] || ((i++)) ;;
		-*) ;;
		*) [ ${#command[@]} -gt 1 ] || command+=("${COMP_WORDS[i]}") ;;
		esac
	done
	# Bash splits --option=value at the sign.
	[ "$typed" != = ] || typed=
	[ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}

	options=$(_ifstool_options "${command[@]}")
	while read -r option value; do
		if [ "$option" = "$before" ] && [ -n "$value" ]; then
			_ifstool_value "$option" "$value" "$typed" "${command[0]}"
			return 0
		fi
	done <<<"$options"
	if [[ $typed == -* ]]; then
		_ifstool_offer "$typed" < <(cut -d' ' -f1 <<<"$options")
	elif [ ${#command[@]} -eq 1 ]; then
		_ifstool_offer "$typed" < <(_ifstool_commands "${command[0]}")
	else
		compopt -o default 2>/dev/null
	fi
	return 0
}

complete -F _ifstool ifstool intp cpujitter memjitter irqjitter
