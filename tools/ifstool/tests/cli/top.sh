#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# top on a mock host: in batches, and in tmux.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_node.sh
. "$TESTS_DIR/helpers/mock_node.sh"

cd "$TMP" || exit
mock_node
pod_container shop web-0 app
EVIL=$'evil\e[2J\e]2;pwned\a\xff'
for name in calm busy "$EVIL" 日本語のとても長い名前の制御グループです; do
	waited "$name" 0
done

# Keeps "busy" losing time.
while waited busy $((events += 1)); do
	sleep 0.05
done &
at_exit "kill $!; wait $!"

run "${MOCK[@]}" top --batch -i 500ms
like "--batch puts the worst first, and a dash for what is not measured" "$out" \
	$'CULPRIT\n *[1-9][0-9.]+ +- +[0-9.]+( +-){6} +busy\n'
like "it names containers" "$out" $' shop/web-0 +Guaranteed\n[^\n]* shop/web-0/app +Guaranteed\n'
like "it escapes control codes" "$out" 'evil\\x1b\[2J\\x1b]2;pwned\\x07\\xff'
run "${MOCK[@]}" top --json -i 10ms -n 2 --filter WEB-0/ --leaves
is "--json, -n and a filter on the container" \
	"$(jq -c '.cgroups | map([.container, .lost_ms_per_s, .taken_ms_per_s])' <<<"$out")" \
	$'[["app",0,null]]\n[["app",0,null]]'
run "${MOCK[@]}" top -i 10ms --sort name --limit 2
like "without a terminal it is a batch; --sort and --limit" "$out" $' /\n[^\n]* busy$'
refuses "an unknown key" "lost, taken" "${MOCK[@]}" top --sort size

terminal() {
	tmux -u -S "$TMP/tmux" -f /dev/null "$@"
}

screen_has() {
	[[ $(terminal capture-pane -p) =~ $1 ]]
}

# sees NAME REGEX
sees() {
	wait_for 20 screen_has "$2"
	like "$1" "$(terminal capture-pane -p)" "$2"
}

# The shell outlives top, to show the state in which it leaves the terminal.
# shellcheck disable=SC2016 # that shell expands these
terminal new-session -d -x 130 -y 20 bash -c \
	'before=$(stty -g); "$@"; echo "exit $? $([ "$before" = "$(stty -g)" ] && echo restored)"; read -r' \
	top "${MOCK[@]}" top -i 300ms
at_exit "terminal kill-server"
sees "the list has every column, and the worst first" $'LOST +TAKEN +RUNDELAY .* CPU NAME +QOS +CULPRIT\n[^\n]* busy\n'
sees "escape codes in a name are shown as text" 'evil\\x1b\[2J\\x1b]2;pwned'
unlike "and do not reach the terminal" "$(terminal display-message -p '#{pane_title}')" pwned

terminal resize-window -x 50 -y 12
sees "a narrow window drops columns, and keeps the status line last" \
	$'LOST +TAKEN NAME[^\n]*(\n[^\n]*){9}\nBy lost'
sees "wide characters are cut by their width" '~[^ ]*です'
terminal resize-window -x 3 -y 2
terminal send-keys Down End
sleep 0.4
terminal resize-window -x 100 -y 60
sees "it survives a tiny window, and grows again" "RUNDELAY THROTTLE"

terminal send-keys t
sees "t sorts by time taken" "By taken"
terminal send-keys / b u s x BSpace Enter
sees "/ filters" "1 of 8 cgroups.*matching bus "
terminal send-keys Enter
sees "Enter opens a cgroup" "that busy lost.*Events of rundelay.*<  16.8 ms +[0-9]+ #+"
terminal send-keys q '?'
sees "? explains the columns" "TAKEN +what other cgroups lost"
terminal send-keys q / BSpace BSpace BSpace c a l m Enter Enter
sees "a cgroup that loses nothing is quiet" "quiet: calm lost 0 ns"
rm -r "$ROOT$CG/calm"
sees "an opened cgroup can go" "This cgroup was removed"
terminal send-keys q q
sees "q quits, and restores the terminal" "exit 0 restored"

"${MOCK[@]}" monitor -G / -r -d 1 -i 200ms -o past.csv --metrics none -q
terminal new-window "${IFSTOOL@Q} top -i 50ms past.csv; echo exit \$?; read -r"
sees "a capture is played back, and its last interval stays" $'CULPRIT\n *[1-9][^\n]* (busy|/)'
terminal send-keys q
sees "until q" 'exit 0'
finish
