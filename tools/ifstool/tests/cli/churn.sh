#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A capture of more cgroups than a reader holds; slow/big_captures.sh has more.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/churn.sh
. "$TESTS_DIR/helpers/churn.sh"

churn >churn.csv
is "churn: summary has all the time, once" "$(totals churn.csv)" "5111999000 5111999000"
like "and says what it folded" "$(<warnings)" "25001 that lost least"
finish
