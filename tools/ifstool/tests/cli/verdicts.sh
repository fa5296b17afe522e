#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# explain and watch against planted causes, with BPF on the running kernel.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/verdicts.sh
. "$TESTS_DIR/helpers/verdicts.sh"

stage_open
need_bpf
verdicts crowded limited threaded calm
stall
live_commands bpf
finish
