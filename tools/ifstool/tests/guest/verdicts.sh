#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# explain and watch against planted causes.
# usage: verdicts.sh [SOURCE [SOURCE_FOR_LIVE_COMMANDS]]
# vm: --cpus 2 --urgent

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/verdicts.sh
. "$TESTS_DIR/helpers/verdicts.sh"

SOURCES=("${1:-kernel}")
stage_open
verdicts crowded limited threaded stormed locked calm
stall
[ -z "$2" ] || live_commands "$2"
finish
