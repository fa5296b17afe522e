#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The planted causes again with BPF in the guest, where interrupts and locks can
# be injected; and the live commands and the unit's capabilities with the kernel
# source.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/relay.sh
. "$TESTS_DIR/helpers/relay.sh"

cd "$TMP" || exit
relay verdicts "$TOP/scripts/vm" --urgent -- bash "$TESTS_DIR/guest/verdicts.sh" bpf kernel
relay unit "$TOP/scripts/vm" -- bash "$TESTS_DIR/cli/export_unit.sh" kernel
finish
