#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The probes on Debian's own 6.1 kernel, where a test may fill the HugeTLB pool.
# shellcheck disable=SC2016 # jq's variables
KERNEL=${XDG_CACHE_HOME:-$HOME/.cache}/ifs/stock/6.1-amd64
[ "$1" = inside ] || [ ! -d "$KERNEL" ] ||
	exec "$(dirname "$0")/../../../../scripts/vm" --kernel "$KERNEL" -- \
		"$(realpath "$0")" inside
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/jitter.sh
. "$TESTS_DIR/helpers/jitter.sh"
[ "$1" = inside ] || skip_all "bpf_stock.sh has not unpacked Debian's kernel"

# The guest's counter may be unsuitable; these checks are not of times.
mem=(memjitter --allow-unstable-counter --samples 1100 --bytes 4M)
huge=("${mem[@]}" --hugetlb-bytes 2M)

echo 1 >/proc/sys/vm/nr_hugepages
refuses "a pool that is too small" "have 2 free" "$IFSTOOL" "${huge[@]}"
echo 2 >/proc/sys/vm/nr_hugepages
probe huge "${huge[@]}" --numa-node 0
answers "HugeTLB pages back the mapping" huge \
	'$last.mapping | [.kernel_page_bytes, .hugetlb_bytes, .sampled_pages_by_node]' \
	'["2097152","4194304","0:1024"]'
for reset in remap madvise; do
	probe huge "${huge[@]}" --mode first-touch --reset $reset
	answers "first-touch, $reset: one huge page into the second pass" huge \
		'$last | [.execution, .mapping.hugetlb_bytes]' '["completed","2097152"]'
done
probe huge "${huge[@]}" --mode alloc
answers "alloc returns each mapping to the pool" huge '$last.observations_aggregated' 1100
probe thp "${mem[@]}" --thp prefer
answers "--thp prefer gets huge pages" thp '$last.mapping.thp_bytes' 4194304

mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
interrupts=$(($(interrupts_on 0) + $(interrupts_on 1)))
launch naps "$IFSTOOL" irqjitter --napi --json
"$WORKLOAD" nap 200 1000 0 >/dev/null
halt TERM
between "irqjitter sees 200 naps end" "$(ask naps 'total("irq_handler_ns"; "timer"; .count)')" \
	150 $(($(interrupts_on 0) + $(interrupts_on 1) - interrupts))
answers "and reads every record" naps '$last.coverage.bad_records' 0
finish
