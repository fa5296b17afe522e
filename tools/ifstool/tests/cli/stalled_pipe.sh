#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A reader that stalls holds up neither a signal nor the end of a run.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_cgroup.sh
. "$TESTS_DIR/helpers/mock_cgroup.sh"

declare -A pids
events=100
raw a $events

# A pipe that is full, and that descriptor 3 keeps open.
mkfifo full
exec 3<>full
dd if=/dev/zero of=full bs=4096 oflag=nonblock 2>/dev/null

# stall NAME COMMAND...: all cases wait side by side.
stall() {
	"${@:2}" >full 2>"$1.log" 3>&- &
	pids[$1]=$!
}

# Its messages go to the pipe too.
mute() {
	exec "$@" 2>&1
}

# Once those with a short duration have given up, the others are stalled too.
# shellcheck disable=SC2317 # called through wait_for
all_stalled() {
	local name

	raw a $((events += 100))
	for name in "${!pids[@]}"; do
		[[ $name == *SIGTERM ]] || ! kill -0 "${pids[$name]}" 2>/dev/null || return
	done
	compgen -G 'spikes/spike-*' >/dev/null
}

# shellcheck disable=SC2317 # called through wait_for
all_ended() {
	[ -z "$(jobs -r)" ]
}

# both NAME DURATION_OPTION COMMAND...: once to its end, and once to a signal.
both() {
	stall "$1 $2" "${@:3}" "$2" 0.3
	stall "$1 SIGTERM" "${@:3}" "$2" 600
}

both monitor -d "${MOCKED[@]}" monitor -G a -i 10ms -o -
both "monitor 2>&1" -d mute "${MOCKED[@]}" monitor -q -G a -i 10ms -o /dev/stdout
both top -d "${MOCKED[@]}" top -G a --batch -i 50ms
both intp -d "$IFSTOOL" intp -i 50ms
both interrupts -d "$IFSTOOL" interrupts -i 50ms
both cpujitter --duration "$IFSTOOL" cpujitter --allow-unstable-counter --json
stall "watch SIGTERM" "${MOCKED[@]}" watch -G a -t 'hardirq>1us/1s' -i 10ms --after 0 -o spikes

# A slow reader is no stalled one, however long it waits while the run lasts.
"${MOCKED[@]}" monitor -q -G a -i 1ms -d 3.5 -o - 2>/dev/null 3>&- |
	(sleep 3 && "$IFSTOOL" summary - >/dev/null 2>&1; echo $? >slow) &

wait_for 30 all_stalled
for name in "${!pids[@]}"; do
	[[ $name != *SIGTERM ]] || kill "${pids[$name]}"
done
wait_for 30 all_ended

while read -r name; do
	pid=${pids[$name]}
	ended KILL 2>/dev/null
	case $name in
	*'2>&1'*) is "$name" "$status" 2 ;;
	*) like "$name" "$status $(<"$name.log")" "^2 .*took nothing for 2 s" ;;
	esac
done < <(printf '%s\n' "${!pids[@]}" | sort)
is "a slow reader gets the whole capture" "$(<slow)" 0
finish
