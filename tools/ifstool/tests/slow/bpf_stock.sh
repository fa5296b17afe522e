#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The same binary on Debian's own 6.1, 6.12 and 6.18 kernels.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stock.sh
. "$TESTS_DIR/helpers/stock.sh"

PLAY=("$TESTS_DIR/helpers/perform" bpf neighbour quota sleep family migration)

on_stock 6.1 amd64 v1 "${PLAY[@]}"
on_stock 6.12 amd64 v2 "${PLAY[@]}"
on_stock 6.18 amd64 v2 "${PLAY[@]}"
finish
