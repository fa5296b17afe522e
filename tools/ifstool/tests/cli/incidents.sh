#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Starved tasks, tenants of many cgroups, shared quotas and niced threads.
# usage: incidents.sh [SOURCE [large]]

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/incidents.sh
. "$TESTS_DIR/helpers/incidents.sh"

SOURCES=("${1:-bpf}")
stage_open
need_bpf
[ -n "$V2" ] || skip_all "needs cgroup v2"
aside starved
aside branch lasting 1 1
aside branch lasting 40 1
aside branch short 40 2
aside sidecar
weight . 100
aside threads
if [ "$2" = large ]; then
	weight . 10000
	aside branch lasting 1000 5
	aside branch short 4 15
fi
finish
