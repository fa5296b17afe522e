#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# watch on a mock host, which has no triggers: history, limits and refusals.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_node.sh
. "$TESTS_DIR/helpers/mock_node.sh"

cd "$TMP" || exit
mock_node
events=0
waited shop 0
WATCH=("${MOCK[@]}" watch -G shop --metrics none -i 20ms)

# start OPTION...
start() {
	rm -f said
	"${WATCH[@]}" -d 2m "$@" >saved 2>said &
	pid=$!
	wait_for 30 grep -qs watching said
}

# stop [SIGNAL]: leaves $status.
stop() {
	status=0
	[ -z "$1" ] || kill -"$1" $pid
	wait $pid || status=$?
}

has_lines() {
	[ "$(grep -c "$2" "$3")" -ge "$1" ]
}

# spike [EVENTS]
spike() {
	waited shop $((events += ${1:-1}))
}

field() {
	"$IFSTOOL" explain --json "$(tail -n 1 saved)" | jq -r "$1"
}

start --trigger ' RunDelay > 5MS ' --before 300ms --after 200ms -o one -n 1
sleep 1
spike
stop
is "one spike makes one capture, and -n ends it" "$status $(<saved)" "0 $(echo one/*)"
is "the capture marks the spike" "$(field '"\(.spike.category) \(.spike.total_ns)"')" "rundelay 10000000"
between "it starts --before the spike, not at the start" "$(field '.spike | .offset_s + .duration_s')" 0.3 0.95
between "and ends --after it" "$(field '.duration_s - .spike.offset_s - .spike.duration_s')" 0.199 5
like "it gives the verdict" "$(<said)" "waiting for a CPU took 100% of the 10.0 ms"

start --trigger 'rundelay>11ms' --trigger 'rundelay>100ms/1s' --after 1m -o total
spike 5
sleep 0.2
unlike "control: below both thresholds nothing fires" "$(<said)" fired
spike 20
wait_for 30 grep -q fired said
stop TERM
is "a total fires, and a signal saves what is under way" "$status $(field .spike.trigger)" "0 rundelay>100ms/1s"

mkdir small
echo mine | tee small/notes.csv >small/spike-notes.csv
start --trigger 'rundelay>5ms' --before 0 --after 0 -i 100ms --max-disk 6K -o small
for i in {1..4}; do
	spike
	wait_for 30 has_lines "$i" . saved
done
stop TERM
between "the folder stays under --max-disk" "$(cat small/spike-2* | wc -c)" 1 6144
check "the oldest capture went, and the newest stays" \
	test ! -e "$(head -n 1 saved)" -a -e "$(tail -n 1 saved)"
is "other files are left alone" "$(cat small/*notes.csv)" $'mine\nmine'

start --trigger 'rundelay>5ms' --after 0 -i 5ms --max-disk 4K -o narrow -n 1
sleep 0.2
spike
stop
like "a capture that is too large keeps the spike" "$(field .spike.total_ns) $(<said)" \
	"^10000000 .*keeping less time"

start --trigger 'rundelay>5ms' --after 1m -z -o gone
spike
wait_for 30 grep -q fired said
rm -r "$ROOT$CG/shop"
stop
like "removing the cgroup saves, and exits 3" "$status $(<saved) $(field .stolen_ns)" '^3 .*csv.gz 10000000$'

waited shop 0
run "${WATCH[@]}" -o bare -d 1ms -t 'rundelay>5'
like "a threshold with no unit is seconds, and watch says so" "$status $err" \
	"^0 .*threshold 5 has no unit, so it is in seconds"
run "${WATCH[@]}" -o bare -d 1ms -t 'rundelay>200/1s'
like "so is a total" "$status $err" "^0 .*threshold 200 has no unit"
run "${WATCH[@]}" -o bare -d 1ms -t 'rundelay>5s' -t 'rundelay>200ms/1'
unlike "control: a unit, or a window that can only be seconds" "$status $err" "^[^0]|no unit"
refuses "no trigger" "give from 1 to 8 triggers" "${WATCH[@]}" -o x
refuses "no folder" "-o DIR" "${WATCH[@]}" -t 'rundelay>5ms'
refuses "an unquoted >" "in quotes" "${WATCH[@]}" -o x -t rundelay
refuses "a misspelt category" "no such category" "${WATCH[@]}" -o x -t 'rundely>5ms'
refuses "a category that is not measured" "does not measure mutex" "${WATCH[@]}" -o x -t 'mutex>5ms'
refuses "too long a history" "more than 10000 samples" "${WATCH[@]}" -o x -t 'rundelay>5ms' --before 1h
refuses "a file as the folder" "cannot save captures in saved" "${WATCH[@]}" -o saved -t 'rundelay>5ms'
check "a refusal makes no folder" test ! -e x
finish
