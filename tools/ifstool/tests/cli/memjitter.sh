#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# memjitter's modes and policies, checked against what the kernel shows.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
need_counter

PAGE=$(getconf PAGESIZE)
SIZE=$((64 * PAGE))
THP=$(cat /sys/kernel/mm/transparent_hugepage/enabled 2>/dev/null)

# Side by side, since a run this short mostly sleeps in calibration.
while read -r name words; do
	# shellcheck disable=SC2086 # several arguments
	probe "$name" memjitter -c "$CPU" --samples 650 $words &
done <<END
default
rmw --bytes $SIZE --operation rmw --pattern random --seed 7 --batch 100
permutation --bytes 1000 --pattern permutation --stride 64 --offset 40
chase --bytes $SIZE --operation chase --stride 64 --offset 8
remap --bytes $SIZE --mode first-touch --threshold mem_first_touch_ns=1
madvise --bytes $SIZE --mode first-touch --reset madvise --pattern permutation
alloc --bytes $SIZE --mode alloc --operation mmap
resident --bytes $SIZE --lock resident
onfault --bytes $SIZE --mode first-touch --operation write --lock onfault
never --thp never
prefer --thp prefer
node --bytes $SIZE --numa-node 0
huge --bytes 2M --hugetlb-bytes 2M
END
wait

# measured NAME METRIC POSITIONS
measured() {
	answers "$1: 650 of $2 over $3 positions" "$1" \
		'[$last | .exit_code, (.totals[0] | .metric, .stats.count)] +
		[$meta.probe.positions] | map(tostring) | join(" ")' "0 $2 650 $3"
}

measured default mem_read_ns $((16777216 / PAGE))
measured rmw mem_rmw_ns 64
measured permutation mem_read_ns 15
measured chase mem_chase_ns $((SIZE / 64))
measured remap mem_first_touch_ns 64
measured madvise mem_first_touch_ns 64
measured alloc mem_mmap_ns null
answers "the defaults" default '$meta.settings |
	[.mode, .operation, .pattern, .bytes, .offset, .seed, .lock, .thp] | join(" ")' \
	"resident read sequential 16777216 0 1 none system"
answers "chase implies its pattern" chase '$meta.settings.pattern' pointer-chase
answers "every page is resident before the first read" default \
	'$meta.probe | .resident_pages == .pages' true
like "the mapping's last state goes to stderr" "$(<"$TMP/default.err")" "resident_pages=[1-9]"
for name in remap madvise; do
	answers "$name: ten passes and ten touches leave ten pages" $name \
		'[$meta.probe, $last.mapping | .resident_pages]' '["0","10"]'
done
answers "a threshold on first touches" remap '$last.totals[0].stats.over_threshold' 650
between "a first touch costs over twice a resident access" \
	$(($(ask remap '$last.totals[0].stats.p50') / $(ask permutation '$last.totals[0].stats.p50'))) 2 1e9
answers "--lock resident locks all" resident '$last.mapping.locked_bytes' $SIZE
answers "--lock onfault locks what was touched" onfault \
	'[$meta.probe, $last.mapping | .locked_bytes]' "[\"0\",\"$((10 * PAGE))\"]"
answers "otherwise nothing is locked" default '$last.mapping.locked_bytes' 0

# unmet NAME REGEX: it failed with its reason, and measured nothing instead.
unmet() {
	like "$1 cannot be met here, and says why" \
		"$(cat "$TMP/$1.status" "$TMP/$1" "$TMP/$1.err")" $'^2\nifstool: '".*$2"
}

if [ -n "$THP" ]; then
	answers "--thp never" never '$last.mapping.thp_bytes' 0
	answers "--thp prefer, and what backs the mapping" prefer \
		'[$meta.settings.thp, ($last.mapping.thp_bytes | tonumber % 2097152)]' '["prefer",0]'
else
	unmet never CONFIG_TRANSPARENT_HUGEPAGE
	unmet prefer CONFIG_TRANSPARENT_HUGEPAGE
fi
if [ -e /sys/devices/system/node/node0 ]; then
	answers "--numa-node places the pages" node '$last.mapping.sampled_pages_by_node' 0:64
else
	unmet node "NUMA node 0"
fi
if [ -s "$TMP/huge" ]; then
	answers "--hugetlb-bytes" huge '$last.mapping.hugetlb_bytes' 2097152
else
	unmet huge "hugepages-2048kB must exist and have 1 free"
fi
refuses "a node that does not exist" "NUMA node 4095" \
	"$IFSTOOL" memjitter --samples 1 --numa-node 4095
refuses "more than the machine has" "memory available" \
	"$IFSTOOL" memjitter --samples 1 --bytes 1T --stride 1G
limited=(prlimit --memlock=4096)
[ $EUID -ne 0 ] || limited+=(setpriv --bounding-set=-ipc_lock)
refuses "a lock past the limit" "cannot lock.*ulimit -l" \
	"${limited[@]}" "$IFSTOOL" memjitter --samples 1 --lock resident
finish
