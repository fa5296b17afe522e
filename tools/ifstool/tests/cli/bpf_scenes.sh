#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The BPF source against planted causes, on the running kernel.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/scenes.sh
. "$TESTS_DIR/helpers/scenes.sh"

stage_open
need_bpf
perform neighbour weights blip crowd quota sleep family migration
finish
