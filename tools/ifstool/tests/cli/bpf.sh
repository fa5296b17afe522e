#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The BPF source's life cycle, refusals and unusual hosts.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"

stage_open
need_bpf
groups a
PATH=$PATH:/usr/sbin

# held KIND: the ids of the monitor's programs, maps or links.
held() {
	sed -n "s/^$1_id:\t//p" "/proc/${monitors[bpf]}"/fdinfo/* | sort -u
}

# still_there KIND IDS
still_there() {
	bpftool -j "$1" show | jq '.[].id' | grep -Fx "$2"
}

all_gone() {
	! still_there link "$links" && ! still_there prog "$programs" &&
		! still_there map "$maps"
} >/dev/null

categories() {
	awk -F, '$4 == "total_time_ns" { print $3 }' "$1" | sort -u
}

test_sigkill() {
	record -G "$STAGE/a"
	links=$(held link) programs=$(held prog) maps=$(held map)
	within "links while it runs" "$(still_there link "$links" | wc -l)" 8 "$(wc -w <<<"$links")"
	{
		kill -KILL "${monitors[bpf]}"
		wait "${monitors[bpf]}"
	} 2>/dev/null
	monitors=()
	check "after SIGKILL no link, program or map is left" wait_for 20 all_gone
}

test_privilege() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	local monitor=("$TMP/ifstool" monitor --source bpf -G "$STAGE/a" -d 10ms -o -)

	chmod 755 "$TMP"
	cp "$IFSTOOL" "$TMP/ifstool"
	refuses "an ordinary user is told what it takes" "CAP_BPF and CAP_PERFMON" \
		"${nobody[@]}" "${monitor[@]}"
	run "${nobody[@]}" --inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon \
		"${monitor[@]}"
	like "and those two are enough" "$status $out" "^0 .*,source=bpf,"
}

# without TRACEPOINT: the categories that are then missing.
without() {
	NO_TRACEPOINT=$1 LD_PRELOAD=$TMP/shim.so "$IFSTOOL" monitor -q \
		--source bpf -G "$STAGE/a" -d 1ms -o "$TMP/$1.csv"
	comm -3 <(categories "$TMP/first.csv") <(categories "$TMP/$1.csv") | xargs
}

test_missing_tracepoints() {
	cc -D_GNU_SOURCE -shared -fPIC -o "$TMP/shim.so" \
		"$TESTS_DIR/helpers/no_tracepoint.c"
	is "without softirq_exit only softirq is absent" \
		"$(without softirq_exit)" softirq
	is "without irq_handler_entry only hardirq" \
		"$(without irq_handler_entry)" hardirq
	like "without contention_begin only the locks" \
		"$(without contention_begin)" "^mutex rwsem( spinlock)?$"
	like "losses are in the capture" "$(grep ,lost, "$TMP/first.csv")" \
		"bpf_missed_runs.*bpf_tasks_full"
}

# A container that an older runtime put in v1 alone, beside one in v2.
test_both_hierarchies() {
	if [ ${#MOUNTS[@]} -ne 2 ]; then
		skip "v1 and v2 at once" "the host is not hybrid"
		return
	fi
	mkdir -p "$V1/$STAGE/old/child"
	record -i 1h -G "$STAGE/a" -G "$STAGE/old"
	"$WORKLOAD" -g "$V1/$STAGE/old/child" nap 50 1000 0 >/dev/null
	play a 0 nap 20 1000 0
	cut_recording
	within "50 naps in v1 alone" "${result[bpf old sleep events]}" 48 58
	within "20 naps in v2" "${result[bpf a sleep events]}" 18 28
}

# The monitor runs inside "tenant", and sees that as the root.
test_namespace() {
	if [ -z "$V2" ]; then
		skip "cgroup namespace" "the host has no cgroup v2"
		return
	fi
	groups tenant/victim tenant/friend secret
	# shellcheck disable=SC2016 # expanded by the inner shell
	MONITOR_PREFIX=(sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"'
		"$V2/$STAGE/tenant" unshare --cgroup --mount sh -c
		'umount -R /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup &&
			exec "$@"' -)
	record -i 1h -G victim
	MONITOR_PREFIX=()
	start secret 0 spin 60000
	start tenant/friend 0 spin 60000
	play tenant/victim 0 spin 400
	stop secret tenant/friend
	cut_recording
	blames bpf victim rundelay hidden 200 900
	blames bpf victim rundelay friend 100 800
	unlike "no name from outside the namespace" "$(<"$TMP/bpf.csv")" "secret|$STAGE"
}

# own_map NAME: the id of the monitor's map of that name.
own_map() {
	bpftool -j map show | jq ".[] | select(.name == \"$1\").id" |
		grep -Fx "$(held map)"
}

# fill_map NAME VALUE: gives every entry of the monitor's map that value.
fill_map() {
	local id entries key_size value_size

	id=$(own_map "$1")
	read -r entries key_size value_size < <(bpftool -j map show id "$id" |
		jq -r '"\(.max_entries) \(.bytes_key) \(.bytes_value)"')
	awk -v id="$id" -v entries="$entries" -v key_size="$key_size" \
		-v value_size="$value_size" -v value="$2" '
	function bytes(n, size, text) {
		for (; size--; n = int(n / 256))
			text = text " " n % 256
		return text
	}
	BEGIN {
		value = bytes(value, value_size)
		# Keys of a hash differ only at the end; an array ignores that.
		for (i = 0; i < entries; i++)
			print "map update id", id, "key" bytes(0, key_size - 4) \
				bytes(i, 4), "value" value
	}' | bpftool batch file - >/dev/null
}

# last_value REGEX: in the capture.
last_value() {
	awk -F, -v row="$1" '$0 ~ row { value = $NF } END { print value }' \
		"$TMP/bpf.csv"
}

# Fills the monitor's own tables, as a vast host would.
test_full_tables() {
	groups hog
	record -i 1h -G "$STAGE/a" 2>"$TMP/stderr"
	fill_map blames 0
	start hog 0 spin 60000
	play a 0 spin 100
	stop hog
	fill_map tasks $((1 << 30))
	play a 0 nap 20 1000 0
	cut_recording
	within "a full table of blame: attempts dropped" \
		"$(last_value ,rundelay,blame_dropped,)" 2 100000
	blames bpf a rundelay unknown 1000 1000
	within "a full table of tasks: events lost" \
		"$(last_value bpf_tasks_full)" 20 1000
	like "and the user is told" "$(<"$TMP/stderr")" "lost [0-9]+ events"
}

dropped_on_page() {
	sleep 0.26
	fetch "$port" /metrics | value - ifs_export_dropped_samples_total
}

# A spinner has at most one wait a tick, and each wait a few culprits.
test_dropped_samples() {
	local dropped

	groups many/{1..40}
	start_exporter "$IFSTOOL" export --source bpf -G "$STAGE/many" -i 1h --metrics none
	monitors[bpf]=$exporter
	fill_map blames 0
	start hog 0 spin 60000
	play many/1 0 spin 100
	stop hog
	dropped=$(dropped_on_page)
	within "export counts each dropped sample once" "$dropped" 2 \
		$((8 * $(fetch "$port" /metrics | total - ifs_event_duration_seconds_count rundelay | cut -d. -f1)))
	is "and no more at an idle scrape" "$(dropped_on_page) $(dropped_on_page)" "$dropped $dropped"
	stop_process "$exporter"
	monitors=()
}

test_task_table() {
	echo "0.00 0.00 0.00 1/70000 4321" >"$TMP/loadavg"
	# shellcheck disable=SC2016 # expanded by the inner shell
	MONITOR_PREFIX=(unshare --mount sh -c 'mount --bind "$0" /proc/loadavg && exec "$@"'
		"$TMP/loadavg")
	record -i 1h -G "$STAGE/a"
	MONITOR_PREFIX=()
	is "70,000 threads get four slots each" \
		"$(bpftool -j map show id "$(own_map tasks)" | jq .max_entries)" 524288
	cut_recording
}

# Both are throttled in events of under 50 ms; only one reaches the total.
test_triggers() {
	groups choked/child pinched
	quota choked 10000 50000
	quota pinched 10000 50000
	"$IFSTOOL" watch --source bpf -G "$STAGE/choked" -G "$STAGE/pinched" \
		--trigger 'throttle>5s' --trigger 'throttle>300ms/2s' --after 0 \
		--metrics none -o "$TMP/spikes" >"$TMP/saved" 2>"$TMP/said" &
	background[watch]=$!
	wait_for 30 grep -qs watching "$TMP/said"
	play pinched 0 spin 40
	play choked/child 0 spin 600
	wait_for 30 test -s "$TMP/saved"
	stop watch
	is "a child's total fires its parent's trigger, and no other" \
		"$(xargs -n 1 "$IFSTOOL" explain --json <"$TMP/saved" |
			jq -r '"\(.cgroup) \(.spike.trigger)"' | sort -u)" \
		"$STAGE/choked throttle>300ms/2s"
}

test_removal() {
	groups brief
	record -i 50ms -G "$STAGE/brief" 2>"$TMP/stderr"
	rmdir "${MOUNTS[@]/%//$STAGE/brief}"
	status=0
	wait "${monitors[bpf]}" || status=$?
	monitors=()
	like "a removed cgroup ends the run" "$status $(<"$TMP/stderr")" "^3 .*removed"
}

test_sigkill
test_privilege
test_missing_tracepoints
test_both_hierarchies
test_namespace
test_full_tables
test_dropped_samples
test_task_table
test_triggers
test_removal
finish
