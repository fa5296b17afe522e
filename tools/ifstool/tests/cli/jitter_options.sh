#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the probes refuse before they measure, and what they say of themselves.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# rejects TOOL: reads lines of "ARGUMENTS | MESSAGE". A miss cannot run for long.
rejects() {
	local words message

	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086 # several arguments
		refuses "$1 ${words% }" "${message# }" \
			timeout 5 "$IFSTOOL" "$1" $words
	done
}

for tool in cpujitter memjitter irqjitter; do
	ln -s "$IFSTOOL" "$TMP/$tool"
	like "$tool --version, by its own name" "$("$TMP/$tool" --version)" \
		"^$tool [0-9]+\.[0-9]+\.[0-9]+$"
	is "$tool --build-info" \
		"$("$TMP/$tool" --build-info | jq -r '"\(.tool) \(.format)"')" "$tool 1"
	rejects $tool <<-'END'
		-n 100ms | plain decimal seconds
		-n 1e-1 | plain decimal seconds
		-n .1 | plain decimal seconds
		-n 1. | plain decimal seconds
		-n 0,1 | plain decimal seconds
		-n 0.0001 | from 0.001
		--duration 0 | plain decimal seconds
		--duration -1 | plain decimal seconds
		--duration 5s | plain decimal seconds
		--duration 99999999999999999999 | plain decimal seconds
		--samples 0 | whole number from 1
		-c one | whole number from 0
		-c 8191 | cannot run on CPU 8191
		-c0 -c0 | repeated
		-n1 -n2 | repeated
		--json --json | repeated
		--threshold 1 --threshold 2 | repeated
		--threshold 5us | whole number
		--threshold 1,2 | two limits
		--threshold nothing=5 | 'nothing' is not a time that this run measures
		10 | unexpected argument
	END
	refuses "$tool under --sysroot" "does not apply" \
		"$IFSTOOL" --sysroot "$TMP" $tool --samples 1
done

rejects cpujitter <<'END'
--cpu 0 -c 0 | repeated
--counter-read fast | expected ordered or relaxed
--batch 0 | from 1 to 4194304
--batch 4194305 | from 1 to 4194304
--gap-floor 0 | from 1 to
--threshold mem_read_ns=5 | it has cpu_iteration_elapsed_ns
--explain --raw | cannot be combined
--explain --source procfs | expected auto, kernel or bpf
--source bpf | only with --explain
--mode resident | unknown option
END

rejects memjitter <<'END'
--counter-read ordered | unknown option
--mode alloc-cycle | expected resident, first-touch or alloc
--operation malloc | expected read, rmw, chase, write or mmap
--pattern zigzag | expected sequential
--operation write | go only with each other
--operation mmap | go only with each other
--mode first-touch --operation read | go only with each other
--mode alloc --operation read | go only with each other
--operation chase --pattern random | go only with each other
--pattern pointer-chase | go only with each other
--mode first-touch --pattern random | each position once
--mode first-touch --pattern pointer-chase | go only with each other
--mode first-touch --stride 64 | a page or more
--mode first-touch --reset punch | expected remap or madvise
--mode first-touch --lock resident | give --lock onfault
--mode first-touch --lock onfault --reset madvise | cannot discard locked
--mode first-touch --threshold mem_read_ns=5 | it has mem_first_touch_ns
--reset remap | only to --mode first-touch
--mode alloc --pattern sequential | touches no memory
--mode alloc --stride 4096 | touches no memory
--mode alloc --offset 0 | touches no memory
--mode alloc --seed 1 | touches no memory
--mode alloc --reset remap | touches no memory
--mode alloc --lock resident | times mmap\(\) alone
--mode alloc --thp never | times mmap\(\) alone
--mode alloc --numa-node 0 | times mmap\(\) alone
--bytes 0 | expected a size
--bytes 2T | expected a size
--stride 0 | expected a size
--seed -1 | whole number
--bytes 4096 --offset 4096 | no position
--bytes 1G --stride 1 | more than 268435456 positions
--operation chase --stride 12 | multiples of 8
--operation chase --offset 4 | multiples of 8
--operation chase --bytes 4096 | two positions
--lock all | expected none, resident or onfault
--thp always | expected system, never or prefer
--numa-node 4096 | from 0 to 4095
--hugetlb-bytes 3M --bytes 6M | power of two
--hugetlb-bytes 4096 | above the base page
--hugetlb-bytes 2G --bytes 2G | at most 1G
--hugetlb-bytes 2M --bytes 3M | must divide
--hugetlb-bytes 2M --lock resident | cannot be combined
--hugetlb-bytes 2M --thp never | cannot be combined
END

rejects irqjitter <<'END'
--cpu 0 | unknown option
--interval 1 | unknown option
--batch 5 | unknown option
--details --json | cannot be combined with --json
--details --raw | cannot be combined with --raw
--target-cpus 3-1 | list of CPUs
--target-cpus 0,x | list of CPUs
--target-cpus 0,8191 | CPU 8191 is not online
--buffer-kb 1 | from 4 to
--napi --threshold napi_poll_work=3 | not a time
END
refuses "irqjitter --tracefs on another file system" "not a mount of tracefs" \
	"$IFSTOOL" irqjitter --samples 1 --tracefs "$TMP"
finish
