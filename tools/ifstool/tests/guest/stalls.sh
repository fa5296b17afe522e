#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# memstall and iowait on cgroup v2, with a disk of known speed.
# usage: stalls.sh [SOURCE]...
# vm: --cpus 2 --urgent --append psi=1

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stalls.sh
. "$TESTS_DIR/helpers/stalls.sh"

SOURCES=("${@:-kernel}")
stage_open
data_open slow
stall_scenes 1
finish
