#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# irqjitter on this machine's kernel, in trace instances of its own.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
need_tracefs

# naps COUNT: each ends in a timer interrupt on $CPU.
naps() {
	"$WORKLOAD" -c "$CPU" nap "$1" 100 0 >/dev/null
}

instance_gone() {
	[ ! -e "$TRACEFS/instances/ifs-irqjitter-$1" ]
}

global_state() {
	(cd "$TRACEFS" && cat set_event trace_clock tracing_cpumask tracing_on)
}

before=$(global_state)
run "$IFSTOOL" irqjitter "-c$HOME_CPU" -n0.1 --duration 0.15 --tracefs "$TRACEFS" \
	--threshold 10000
is "the overview's columns" "$(heading "$out")" "TIME(s) IRQ_N IRQ_P99<= IRQ_MAX \
SOFT_N SOFT_P99<= SOFT_MAX WAIT_N WAIT_P99<= WAIT_MAX PAIR_GAPS LATE BUFFER OTHER PART"
like "a threshold for each population" "$out" \
	" yes IRQ>10000=[0-9]+ SOFT>10000=[0-9]+ WAIT>10000=[0-9]+"
like "the maximum keeps its source" "$out" \
	"# TOTAL METRIC=irq_handler_ns .* MAX_CPU=[0-9]+ MAX_SOURCE=(irq|vector):[0-9]+:"

run "$IFSTOOL" irqjitter --details --duration 0.1 --threshold softirq_wait_ns=7
is "the columns of --details" "$(heading "$out")" "TIME(s) CPU COUNT MIN AVG P99<= \
P99.9<= MAX ACTIVE% LOSS QUALITY PART METRIC SOURCE UNIT BUDGET_MAX AT_BUDGET OVER_BUDGET"
is "a threshold for one metric" "$(awk '/^ +0\./ &&
	(NF == 19) != ($13 == "softirq_wait_ns")' <<<"$out")" ""

interrupts=$(interrupts_on "$CPU")
launch naps "$IFSTOOL" irqjitter -c "$HOME_CPU" --target-cpus "$CPU" -n 0.05 --raw --json
is "only the target is traced" \
	"$((16#$(tr -d , <"$TRACEFS/instances/ifs-irqjitter-$pid/tracing_cpumask" | tail -c 16)))" \
	$((CPU < 60 ? 1 << CPU : 0))
naps 500
halt INT
between "500 naps show as timer interrupts" \
	"$(ask naps 'total("irq_handler_ns"; "timer"; .count)')" 400 $(($(interrupts_on "$CPU") - interrupts))
answers "on the target alone" naps 'map(.series.cpu // empty) | unique' "[$CPU]"
answers "samples come in order, with times finer than 1 us" naps \
	'map(select(.type == "sample")) | (map(.end_ns | tonumber) | . == sort) and
	any(.value | tonumber % 1000 > 0)' true
answers "SIGINT leaves an end record" naps '$last | [.execution, .signal, .cleanup.confirmed]' \
	'["completed",2,true]'
check "and no instance" instance_gone "$pid"

probe few irqjitter --samples 5
answers "--samples is exact" few '[$windows[].stats.count | tonumber] | add' 5

launch overrun "$IFSTOOL" irqjitter --buffer-kb 4 --json
kill -STOP "$pid"
naps 3000
kill -CONT "$pid"
halt TERM
answers "a forced overrun is counted, with exit status 3" overrun \
	"[$status, (\$last | (.quality.reasons | index(\"buffer_loss\") != null),
	(.coverage | .buffer_lost_events, .buffer_loss_markers | tonumber > 0))]" \
	'[3,true,true,true]'

launch killed "$IFSTOOL" irqjitter
halt KILL
check "even SIGKILL leaves no instance" wait_for 20 instance_gone "$pid"
mkdir "$TRACEFS/instances/ifs-irqjitter-$pid"
at_exit "rmdir '$TRACEFS/instances/ifs-irqjitter-$pid' 2>/dev/null"
"$IFSTOOL" irqjitter -n 0.001 --duration 60 2>"$TMP/err" | head -n 1 >/dev/null
like "a closed pipe is an error" "${PIPESTATUS[0]} $(<"$TMP/err")" "^2 .*Broken pipe"
check "a dead owner's instance is swept" instance_gone "$pid"
is "the global trace is as it was" "$(global_state)" "$before"

cp "$IFSTOOL" "$TMP/irqjitter"
chmod 755 "$TMP"
refuses "without privilege" "Permission denied; run as root" \
	setpriv --reuid=65534 --regid=65534 --clear-groups "$TMP/irqjitter" --samples 1
refuses "tracefs is never mounted for the user" "tracefs is not mounted" \
	unshare -m sh -c 'umount -a -t tracefs && exec "$0" --samples 1' "$TMP/irqjitter"
finish
