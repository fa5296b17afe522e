#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make static, and on its programs every example in the guide of Jitter Tools,
# with this machine's CPUs and a short duration.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
own_tracefs
GUIDE=$IFS_SHARED/reference/jitter-tools.txt

check "make static" make -s -C "$TOP/tools/ifstool" static
cp "$TOP"/tools/ifstool/build/static/*jitter "$TMP"
cd "$TMP" || exit 2
for tool in cpujitter memjitter irqjitter; do
	unlike "$tool has no interpreter and no shared library" \
		"$(readelf -ld $tool)" "INTERP|NEEDED"
	is "and says so" "$(./$tool --build-info | jq -r '.tool + " " + .linkage')" "$tool static"
done

need_counter
[ -r "$GUIDE" ] || skip_all "the outside guide is absent"
examples() {
	sed -e ':join' -e '/\\$/ { N; s/\\\n *//; b join }' "$GUIDE" |
		sed -nE 's,^(sudo |if )?(\./...jitter [^>]*[^> ]).*,\2,p' |
		sed -E "s/-c ?1 /-c $HOME_CPU /; s/(-c ?)4 /\\1$CPU /
			s/(--target-cpus) [-0-9]+/\\1 $CPU/; s/(--duration) [0-9]+/\\1 0.1/
			s,/sys/kernel/tracing,$TRACEFS," | sort -u
}

mapfile -t commands < <(examples)
between "the guide's examples were found" ${#commands[@]} 30 100
for command in "${commands[@]}"; do
	if [[ $command == *irqjitter\ -c* && ! -w $TRACEFS/instances ]]; then
		skip "$command" "needs root and tracefs"
		continue
	fi
	# shellcheck disable=SC2086 # several arguments
	run $command
	case $status$command in
	2*--hugetlb-bytes*) like "$command fails with its reason" "$err" "the pool " ;;
	2*--numa-node*) like "$command fails with its reason" "$err" "must have NUMA" ;;
	*--version | *--build-info) like "$command" "$status $out" "^0 .*${command:2:9}" ;;
	*) like "$command" "$status $err ${out##*$'\n'}" "^0 .*execution.{1,3}completed" ;;
	esac
done
finish
