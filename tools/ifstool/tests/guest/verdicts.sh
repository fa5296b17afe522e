#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# explain and watch against planted causes. The sources are the arguments.
# vm: --cpus 2

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/verdicts.sh
. "$TESTS_DIR/helpers/verdicts.sh"

SOURCES=("${@:-kernel}")
stage_open
verdicts crowded limited threaded stormed locked calm
stall
[ $# -gt 0 ] || live_commands kernel
finish
