#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# No capture or output holds a command's arguments or the boot credentials.
# shellcheck disable=SC2016 # the dollars in single quotes are for jq and sed

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_cgroup.sh
. "$TESTS_DIR/helpers/mock_cgroup.sh"

SAFE="isolcpus=2-3 rcu-nocbs=2-3 nosmt"
KEY=$XDG_STATE_HOME/ifstool/digest.key
mkdir -p root/proc
raw a 100

# cmdline SECRET: it hides in each place that a careless split would show.
cmdline() {
	echo "netroot=iscsi:u:$1@h isolcpus=2-3 ds=\"a idle=$1\" rcu-nocbs=2-3 $1" \
		"nosmt nosmt.key=$1 preempt=\"full $1\" -- idle=$1"
}

# record CAPTURE SECRET [OPTION...]
record() {
	cmdline "$2" >root/proc/cmdline
	"${MOCKED[@]}" monitor -q -G a -d 1ms -o "$1" "${@:3}"
}

# older CAPTURE KEY=TEXT...: as a version that recorded everything wrote it.
older() {
	local fact

	cp "$FIXTURES/capture-format1.csv" "$1"
	for fact in "${@:2}" exit_status=0; do
		echo "2026-12-25T10:00:02Z,shop/web,meta,\"${fact//\"/\"\"}\",1"
	done >>"$1"
}

fact() {
	"$IFSTOOL" summary --json "$1" | jq -r --arg key "$2" '.meta[$key]'
}

# outputs BASE CURR: all that any command makes of them.
outputs() {
	local format

	for format in table markdown json; do
		"$IFSTOOL" diff -b "$1" -c "$2" --format $format
	done
	"$IFSTOOL" report -b "$1" -c "$2" -o -
	"$IFSTOOL" report -b "$1" -o out.gp && cat out.gp
	for format in "" --json; do
		"$IFSTOOL" summary $format "$1"
		"$IFSTOOL" explain $format "$1"
	done
} 2>&1

# hides NAME BASE CURR SHOWN: the outputs have SHOWN, and no secret or digest.
hides() {
	outputs "$2" "$3" >all
	is "$1" "$(grep -cE 'hunter|[0-9a-f]{16}:[0-9a-f]{32}' all) $(grep -c -m 1 -F "$4" all)" "0 1"
}

# setup NAME BASE CURR EXPECTED: the keys that differ, and those unknown.
setup() {
	is "$1" "$("$IFSTOOL" diff -b "$2" -c "$3" --json |
		jq -c '[.setup_differences, .setup_unknown // [] | map(.key)]')" "$4"
}

test_monitor() {
	record one.csv hunter1
	record same.csv hunter1
	record two.csv hunter2
	is "a capture has the parameters that bear on latency" "$(fact one.csv cmdline)" "$SAFE"
	is "and no other" "$(grep -c hunter one.csv)" 0
	hides "nor has any output" one.csv two.csv "$SAFE"
	setup "the same rest is the same" one.csv same.csv '[[],[]]'
	setup "another differs" one.csv two.csv '[["cmdline_rest"],[]]'
	like "in words" "$("$IFSTOOL" diff one.csv two.csv)" "cmdline_rest \(current\): hidden, and different"
	record whole.csv hunter1 --record-command
	is "--record-command keeps all" "$(fact whole.csv cmdline)" "$(cmdline hunter1)"
}

test_key() {
	is "the key is private" "$(stat -c '%a %s' "$KEY")" "600 32"
	XDG_STATE_HOME=$TMP/elsewhere record far.csv hunter1
	is "without it, the right guess gives another digest" \
		"$(grep -ho 'cmdline_rest=.*' one.csv far.csv | cut -d: -f2 | sort -u | wc -l)" 2
	setup "and the comparison is unknown" one.csv far.csv '[[],["cmdline_rest"]]'
	run "$IFSTOOL" diff one.csv far.csv
	like "diff says so" "$out" "Whether cmdline_rest differs is unknown"
	unlike "and does not call it the same" "$out" "set-up is the same"
	like "so does the report" "$("$IFSTOOL" report one.csv far.csv -o - 2>&1 | grep cmdline_rest)" \
		"unknown whether it differs"
	XDG_STATE_HOME=/dev/null/x record homeless.csv hunter1
	is "with no place for a key, nothing leaks" \
		"$(samples_in homeless.csv) $(grep -c hunter homeless.csv)" "2 0"
	chmod 644 "$KEY"
	record loose.csv hunter1 2>/dev/null
	chmod 600 "$KEY"
	setup "a key that others can read is not used" one.csv loose.csv '[[],["cmdline_rest"]]'
	XDG_STATE_HOME=$TMP/reader setup "a reader needs no key" one.csv two.csv '[["cmdline_rest"],[]]'
}

test_older_captures() {
	older old1.csv "cmdline=$(cmdline hunter1)" "command=/opt/hunter/env PW=hunter1 ./bench"
	older old2.csv "cmdline=$(cmdline hunter1)" "command=/opt/hunter/env PW=hunter2 ./bench"
	hides "an older capture shows no more" old1.csv old2.csv "$SAFE"
	is "but its program" "$(fact old1.csv command)" env
	XDG_STATE_HOME=$TMP/reader setup "two older ones compare anywhere" \
		old1.csv old2.csv '[["command_rest"],[]]'
	check "and a reader stores no key" test ! -e reader
	is "an older and a newer compare on their host" "$(for file in one.csv two.csv; do
		"$IFSTOOL" diff old1.csv $file --json |
			jq -c '[.setup_differences[], .setup_unknown[]? | .key | select(test("cmdline"))]'
	done | paste -sd' ')" '[] ["cmdline_rest"]'
	cat whole.csv old2.csv >joined.csv
	is "joined to a whole one, it is still hidden" "$(fact joined.csv cmdline)" "$SAFE"
}

test_watch() {
	local events=100

	cmdline hunter1 >root/proc/cmdline
	"${MOCKED[@]}" watch -G a -t 'hardirq>1us/1s' -i 10ms --after 0 -n 1 -d 60 -o spikes \
		>spike 2>/dev/null &
	while kill -0 $! 2>/dev/null; do
		raw a $((events += 100))
	done
	is "watch hides the same" "$(fact "$(<spike)" cmdline) $(grep -c hunter "$(<spike)")" "$SAFE 0"
}

test_probes() {
	local n probe=("$IFSTOOL" cpujitter --samples 10 --json --allow-unstable-counter)

	for n in 1 2; do
		jq -c --arg text "$(cmdline hunter$n)" 'if .host then .host.cmdline = $text else . end' \
			"$FIXTURES/fuzz/jitter_read/cpu.jsonl" >old$n.jsonl
	done
	hides "an older probe's output shows no more" old1.jsonl old2.jsonl "$SAFE"
	setup "and still compares" old1.jsonl old2.jsonl '[["cmdline_rest"],[]]'
	if ! unshare -m mount --bind root/proc/cmdline /proc/cmdline 2>/dev/null; then
		skip "a probe hides the same" "needs a mount namespace"
		return
	fi
	unshare -m sh -c 'mount --bind root/proc/cmdline /proc/cmdline
		"$@" >new.jsonl; "$@" --record-command >whole.jsonl' sh "${probe[@]}" 2>/dev/null
	is "a probe hides the same" \
		"$(jq -r '.host.cmdline // empty' new.jsonl) $(grep -c hunter new.jsonl)" "$SAFE 0"
	is "unless told" "$(jq -r '.host.cmdline // empty' whole.jsonl)" "$(cmdline hunter1)"
}

test_run() {
	local series=("$IFSTOOL" run --source procfs -n 1)

	"${series[@]}" -o ab -- env PW=hunter1 true --versus env PW=hunter2 true 2>/dev/null
	"${series[@]}" -o again -- env PW=hunter1 true 2>/dev/null
	is "run records the program's name alone" \
		"$(fact again/run-001.csv command) $(cat ab/*/*.csv | grep -c hunter)" "env 0"
	hides "as do its reports" ab/{base,curr}/run-001.csv "<b>env</b>"
	setup "other arguments differ" ab/base ab/curr '[["command_rest"],[]]'
	setup "and the same do not" ab/base again '[[],[]]'
	"${series[@]}" -o kept --record-command -- env PW=hunter1 true 2>/dev/null
	is "--record-command keeps them" "$(fact kept/run-001.csv command)" "env PW=hunter1 true"
}

test_monitor
test_key
test_older_captures
test_watch
test_probes
if [ $EUID -eq 0 ]; then
	test_run
else
	skip "run" "needs root"
fi
finish
