#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# memstall and iowait from BPF and procfs, on this host's disk.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stalls.sh
. "$TESTS_DIR/helpers/stalls.sh"

SOURCES=(bpf procfs)
stage_open
need_bpf
data_open host || skip_all "$TMP is not on a plain disk"
stall_scenes 20
finish
