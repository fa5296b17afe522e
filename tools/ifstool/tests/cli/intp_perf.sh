#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The real perf path, with software events whose counts are known.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/metrics.sh
. "$TESTS_DIR/helpers/metrics.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"

[ -d /sys/bus/event_source/devices/software ] || skip_all "the kernel has no perf events"
stage_open
groups busy/child quiet

# Misses are task-clock and references cpu-clock: both are the target's CPU time.
CLOCKS=(--json --metrics "llcmr,cpu" --llc-ref-event software/config=0/
	--llc-miss-event software/config=1/)

start busy/child 0 spin 600000
run "$IFSTOOL" intp "${CLOCKS[@]}" -G "$STAGE/busy" -d 0.5
is "cgroup mode covers descendants" "$(field '.llcmr | "\(.status) \(.scope)"')" "ok target"
near "a group's two clocks agree" "$(field .llcmr.v)" 100 3
near "and give the cgroup's CPU time" "$(field '.llcmr.value / 1e9')" "$(field .cpu.value)" 0.15
run "$IFSTOOL" intp "${CLOCKS[@]}" -G "$STAGE/quiet" -d 0.1
like "a quiet cgroup beside it has no ratio" "$(field '.llcmr | "\(.v) \(.value) \(.note)"')" \
	"^null 0 no reference"
stop busy/child

# Told to go, it starts a thread that touches 20,000 pages.
TOUCHER='
import mmap, sys, threading, time
def work():
    pages = mmap.mmap(-1, 20000 * mmap.PAGESIZE)
    for at in range(0, len(pages), mmap.PAGESIZE):
        pages[at] = 1
print("ready", flush=True)
open(sys.argv[1]).read()
worker = threading.Thread(target=work)
worker.start()
worker.join()
print("done", flush=True)
time.sleep(600)'

# faults NAME OPTION...: counts the minor faults of one toucher; PID is its id.
faults() {
	local pid

	rm -f "$TMP"/{go,said,rows}
	mkfifo "$TMP/go"
	spawn /usr/bin/python3 -c "$TOUCHER" "$TMP/go" >"$TMP/said"
	pid=$spawned
	enter "$pid" quiet
	wait_for 30 has_lines "$TMP/said" 1
	set -- "${@/PID/$pid}"
	spawn "$IFSTOOL" intp --json --metrics llcmr -i 0.1 --llc-ref-event software/config=2/ \
		--llc-miss-event software/config=5/ "${@:2}" >"$TMP/rows"
	wait_for 30 has_lines "$TMP/rows" 1
	: >"$TMP/go"
	wait_for 30 has_lines "$TMP/said" 2
	wait_for 30 has_lines "$TMP/rows" $(($(wc -l <"$TMP/rows") + 2))
	reap "$spawned"
	reap "$pid"
	near "$1" "$(jq -s '[range(1; length) as $i | .[$i].llcmr.value * (.[$i].t - .[$i - 1].t)] |
		add | round' "$TMP/rows")" 20000 2000
}

faults "a cgroup's page faults are counted" -G "$STAGE/quiet"
faults "per thread, a later thread's are too" -p PID

# A controller whose events are cpu-clock counts 10^9 a second on each CPU in its mask.
live_sysroot
PMUS=$ROOT/sys/bus/event_source/devices

# as_clocks PMU...
as_clocks() {
	local pmu

	for pmu; do
		echo 1 >"$pmu/type"
		echo "${CPUS[0]}" >"$pmu/cpumask"
		echo event=0,umask=0 | tee "$pmu"/events/cas_count_{read,write} >/dev/null
	done
}

mkdir -p "$PMUS"/uncore_imc_0/{events,format}
echo config:0-7 >"$PMUS/uncore_imc_0/format/event"
echo config:8-15 >"$PMUS/uncore_imc_0/format/umask"
as_clocks "$PMUS/uncore_imc_0"
run rooted intp --json --metrics mbw --mem-bw-max-bps 256e9 -G "$STAGE/quiet" -d 0.3
near "a controller is opened only on its cpumask" "$(field .mbw.v)" 50 10
is "and its traffic is the host's" "$(field '.mbw | "\(.backend) \(.scope)"')" "uncore host"

if [ -d "$SAMPLES" ]; then
	rm -r "${PMUS:?}"/*
	cp -r "$SAMPLES"/pmu/uncore_imc_* "$PMUS"
	chmod -R u+w "$PMUS"
	# No PMU of this machine may be given another's event codes.
	echo 999999 | tee "$PMUS"/*/type >/dev/null
	run rooted intp --json --metrics mbw -d 10ms
	like "a real host's controllers, where they do not exist" "$(field '.mbw | "\(.v) \(.note)"')" \
		"^null .*uncore_imc_0 on CPU 0: this machine has no such"
	as_clocks "$PMUS"/*
	run rooted intp --json --metrics mbw -d 0.3
	near "their scale and unit make 64 bytes a count" "$(field '.mbw.value / 1e9')" 640 128
else
	skip "a real host's controllers" "no samples under \$IFS_SHARED"
fi

finish
