#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# No command destroys a file, and two never write the same one.
# shellcheck disable=SC2016 # the dollars in single quotes are for inner shells

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/mock_cgroup.sh
. "$TESTS_DIR/helpers/mock_cgroup.sh"

MONITOR=("${MOCKED[@]}" monitor -G a -d 1ms)
REPORT=("$IFSTOOL" report -b "$FIXTURES/capture-format1.csv")
umask 022
raw a 100

names() {
	find "$1" -mindepth 1 -printf '%P\n' | sort | paste -sd' '
}

# cramped COMMAND...: no file can grow past 1 KiB.
# shellcheck disable=SC2317 # called through refuses
cramped() {
	(trap '' XFSZ && ulimit -f 1 && exec "$@")
}

test_earlier_capture() {
	mkdir old
	run "${MONITOR[@]}" -o old/c.csv
	is "a first capture is alone" "$(names old)" c.csv
	chmod 640 old/c.csv
	cp old/c.csv first
	run "${MONITOR[@]}" -o old/c.csv
	check "an earlier capture is kept" cmp first old/c.csv.old
	like "and monitor says so" "$status $err" "^0 .*as old/c.csv.old"
	is "the new one is as private" "$(stat -c %a old/c.csv) $(samples_in old/c.csv)" "640 2"
	: >old/c.csv
	"${MONITOR[@]}" -q -o old/c.csv
	check "an empty file does not displace it" cmp first old/c.csv.old

	cp old/c.csv second
	ln -s old/c.csv link.csv
	"${MONITOR[@]}" -q -o link.csv
	check "behind a link, the target is kept" cmp second old/c.csv.old
	is "and the link stays" "$(readlink link.csv) $(samples_in link.csv)" "old/c.csv 2"
	ln -s old/new.csv dangling.csv
	"${MONITOR[@]}" -q -o dangling.csv
	is "a link to nothing gets its target" "$(samples_in old/new.csv)" 2

	cp first stuck.csv
	mkdir stuck.csv.old
	refuses "a capture that cannot be kept" "cannot keep the earlier stuck.csv" \
		"${MONITOR[@]}" -o stuck.csv
	check "is left alone" cmp first stuck.csv
}

test_streams() {
	mkdir streams
	mkfifo streams/fifo
	samples_in /dev/stdin <streams/fifo >count &
	"${MONITOR[@]}" -q -o streams/fifo
	wait $!
	is "a FIFO gets the capture" "$(<count)" 2
	timeout 60 tail -n 1 streams/fifo >last &
	timeout 10 "${REPORT[@]}" -o streams/fifo 2>/dev/null
	wait $!
	is "or the report" "$(<last)" "</html>"
	echo before >streams/log
	"${MONITOR[@]}" -q -o /dev/stdout >>streams/log
	"${REPORT[@]}" -o /dev/fd/3 3>>streams/log 2>/dev/null
	is "a redirection is added to" \
		"$(sed -n '1p; $p' streams/log | paste -sd' ') $(samples_in streams/log)" \
		"before </html> 2"
	is "and none is moved aside" "$(names streams)" "fifo log"
}

test_two_monitors() {
	recording busy.csv -G a
	refuses "a second monitor on a file" "another process is writing" \
		"${MONITOR[@]}" -o busy.csv
	ln -s busy.csv alias.csv
	refuses "or on a link to it" "another process is writing" "${MONITOR[@]}" -o alias.csv
	ended TERM
	run "$IFSTOOL" summary busy.csv
	is "the first is unharmed" "$status $(echo busy.csv*)" "0 busy.csv busy.csv.log"
	recording killed.csv -G a
	ended KILL
	check "a killed one leaves no lock" "${MONITOR[@]}" -o killed.csv
}

test_reports() {
	local name

	mkdir pages
	for name in r.html r.gp; do
		echo earlier >pages/$name
		refuses "$name without room" "cannot write pages/$name" \
			cramped "${REPORT[@]}" -o pages/$name
		is "leaves the earlier one" "$(head -c 20 pages/$name)" earlier
	done
	is "and no draft" "$(names pages)" "r.gp r.html"
	chmod 600 pages/r.html
	[ $EUID -ne 0 ] || chown 1234:1234 pages/r.html
	name=$(stat -c '%a %u %g' pages/r.html)
	ln -s pages/r.html page.html
	"${REPORT[@]}" -o page.html 2>/dev/null
	is "a report keeps the link, mode and owner" \
		"$(readlink page.html) $(stat -c '%a %u %g' pages/r.html) $(tail -n 1 pages/r.html)" \
		"pages/r.html $name </html>"
	"${REPORT[@]}" -o pages/new.html 2>/dev/null
	is "a new one follows the umask" "$(stat -c %a pages/new.html)" 644
	cp first any.name
	refuses "a capture of any name as output" "overwrite a capture" "${REPORT[@]}" -o any.name
}

test_textfile() {
	mkdir prom
	echo earlier >prom/i.prom
	chmod 640 prom/i.prom
	"$IFSTOOL" intp -d 20ms --textfile prom/i.prom 2>/dev/null
	is "a textfile keeps its mode" \
		"$(names prom) $(stat -c %a prom/i.prom) $(grep -c '^intp_v2{metric="cpu"' prom/i.prom)" \
		"i.prom 640 1"
}

test_two_runs() {
	local series=("$IFSTOOL" run --source procfs -n 1 -o runs)

	"${series[@]}" -- sh -c 'touch started; until [ -e over ]; do sleep 0.05; done' 2>/dev/null &
	pid=$!
	wait_for 60 test -e started
	refuses "a second run in a folder" "another process is writing runs" \
		"${series[@]}" --append -- true
	refuses "or one of two commands" "another process is writing runs" \
		"${series[@]}" -- true --versus true
	touch over
	ended
	is "the first is unharmed" "$status $(names runs)" "0 run-001.csv"
	echo cut >runs/run-002.csv.part
	"${series[@]}" --append -- true 2>/dev/null
	is "the next may follow, after a killed one too" "$(names runs)" "run-001.csv run-002.csv"
}

test_earlier_capture
test_streams
test_two_monitors
test_reports
test_textfile
if [ $EUID -eq 0 ]; then
	test_two_runs
else
	skip "two runs in a folder" "needs root"
fi
finish
