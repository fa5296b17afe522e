#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The kernel and BPF sources side by side, on the same planted causes.
# vm: --cpus 2

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/scenes.sh
. "$TESTS_DIR/helpers/scenes.sh"

SOURCES=(kernel bpf)
stage_open
perform neighbour weights blip interrupts locks mixed
finish
