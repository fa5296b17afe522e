#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cli/incidents.sh with branches of a thousand cgroups, and on the patched kernel.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/relay.sh
. "$TESTS_DIR/helpers/relay.sh"

cd "$TMP" || exit
relay host bash "$TESTS_DIR/cli/incidents.sh" bpf large
relay guest "$TOP/scripts/vm" --urgent --memory 2048 --timeout 1200 -- \
	bash "$TESTS_DIR/cli/incidents.sh" kernel large
finish
