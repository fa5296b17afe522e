#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The kernel source's own times add up, on cgroup v2 and on a hybrid host.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/relay.sh
. "$TESTS_DIR/helpers/relay.sh"

# A fork takes long under emulation.
CONSERVED=(env CHURN_STEPS=50 "$TESTS_DIR/cli/conserved.sh")
relay v2 "$TOP/scripts/vm" -- \
	"${CONSERVED[@]}" kernel between_readings churn
relay hybrid "$TOP/scripts/vm" --cgroup hybrid -- \
	"${CONSERVED[@]}" kernel hybrid churn
finish
