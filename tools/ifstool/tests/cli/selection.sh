#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every command takes the same part of a capture for the same options. The truth
# is the mock host's: in tick T, web waits 201 ms and (T % 3) x 18.2 ms more.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/staged_node.sh
. "$TESTS_DIR/helpers/staged_node.sh"

cd "$TMP" || exit 2
staged monitor -G / -r -d 6 -o node.csv --metrics none -q
WEB=docker/9c41$(printf '%059d' 0)2
POD=kubepods/pod0a1b2c3d-1111-2222-3333-444455556666

# seen_by COMMAND CAPTURE OPTION...: "CGROUP SECONDS NS" of its run delay.
seen_by() {
	case $1 in
	summary)
		"$IFSTOOL" summary --json "${@:2}" |
			jq -r '.cgroups[] | [.cgroup, .duration_s, .categories.rundelay.total_ns] | join(" ")'
		;;
	explain)
		"$IFSTOOL" explain --json "${@:2}" |
			jq -r '[.cgroup, .duration_s, .categories.rundelay.total_ns] | join(" ")'
		;;
	esac
}

# same NAME "CGROUP SECONDS NS" OPTION...
same() {
	local cgroup seconds ns command

	read -r cgroup seconds ns <<<"$2"
	for command in summary explain; do
		is "$command: $1" "$(seen_by $command node.csv "${@:3}")" "$2"
		is "$command, from a pipe: $1" "$(seen_by $command - "${@:3}" <node.csv)" "$2"
	done
	run "$IFSTOOL" diff --json node.csv node.csv "${@:3}"
	is "diff: $1" "$(jq -r '.metrics[] | select(.name == "rundelay.time") | .base | round' <<<"$out")" \
		"$(jq -n "$ns / $seconds | round")"
	run "$IFSTOOL" report node.csv -o - "${@:3}"
	like "report: $1" "$status $out" "^0 .*${cgroup##*/}"
	unlike "report leaves the others out: $1" "$err" 'cgroups'
	run "$IFSTOOL" top --json node.csv "${@:3}"
	is "top: $1" "$(jq -rs --arg name "$cgroup" '[.[].cgroups[] | select(.cgroup == $name)] | length' <<<"$out")" \
		"$seconds"
}

same "a path" "$WEB 6 1315200000" -G "/$WEB"
same "a container's name" "$WEB 6 1315200000" -G web
same "the start of its id" "$WEB 6 1315200000" -G 9c41
same "a pod" "$POD 6 30000000" --pod shop/checkout-0
same "times of day" "$WEB 2 420200000" -G web --from 10:00:02 --to 10:00:04
same "offsets" "$WEB 2 420200000" -G web --from 2 --to 4

for command in summary explain report top "diff node.csv"; do
	# shellcheck disable=SC2086 # diff takes two
	refuses "$command: a name that is not there" "node.csv has no cgroup 'wbe'" \
		"$IFSTOOL" $command node.csv -G wbe
	# shellcheck disable=SC2086
	refuses "$command: a range that is not there" "between --from and --to" \
		"$IFSTOOL" $command node.csv -G web --from 11:00:00
done

staged monitor -G web -G nic -d 3 -o two.csv --metrics none -q
is "top shows a capture as it showed the host" \
	"$("$IFSTOOL" top --json two.csv | jq -c .cgroups)" \
	"$(staged top --json -n 3 -G web -G nic 2>/dev/null | jq -c .cgroups)"

# A newer version's category, here in place of the run delay that batch/etl caused.
sed 's/,rundelay,/,gpuwait,/' node.csv >newer.csv
run "$IFSTOOL" explain --json newer.csv -G web
is "an unknown category is not quiet, and keeps its culprits" \
	"$(jq -r '[.verdict, .certain, .culprits[0].category, .culprits[0].name, .culprits[0].ns] | join(" ")' <<<"$out")" \
	"unexplained false gpuwait batch/etl 1188000000"
is "control: a cgroup that lost none of it is quiet" \
	"$("$IFSTOOL" explain --json newer.csv -G guest --min-share 90 | jq -r .verdict)" quiet
run "$IFSTOOL" report newer.csv -G web -o -
like "the report's headline has it, and its total says that it is left out" \
	"$err $(grep 'class="evidence"' <<<"$out")" 'waited .* in gpuwait.*not counting gpuwait'
check "and the page has its culprit" grep -q '>batch/etl</td>' <<<"$out"

# Each category comes from the first source that has it. This kernel's file has
# 7 ms of run delay a tick and no throttle; cpu.stat has 30 ms of throttle.
cat >tick.sh <<'END'
mkdir -p two/sys/fs/cgroup/a && cd two/sys/fs/cgroup/a || exit
touch ../cgroup.controllers cgroup.threads
printf 'version 1\nrundelay total_ns=%d\n' $(($1 * 7000000)) >interference.raw
printf 'usage_usec %d\nthrottled_usec %d\n' $(($1 * 1000)) $(($1 * 30000)) >cpu.stat
printf 'some total=%d\n' $(($1 * 90000)) >cpu.pressure
END

combined() {
	bash tick.sh 0
	ON_TICK="bash tick.sh" LD_PRELOAD=$TMP/virtual_clock.so "$IFSTOOL" --sysroot two \
		explain --json -G a -d 1 --metrics none --source "$1" |
		jq -r '[.source, (.categories | .rundelay, .throttle | .total_ns // "-")] | join(" ")'
}

is "one source" "$(combined kernel)" "kernel 14000000 -"
is "a second adds what the first lacks" "$(combined kernel,procfs)" "kernel,procfs 14000000 60000000"
is "and the first has the say" "$(combined procfs,kernel)" "procfs,kernel 120000000 60000000"
refuses "a list with an unknown source" "unknown source 'psi'" staged explain -G web --source kernel,psi
finish
