#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Look-up, procfs and run in guests with cgroup v1 alone and v2 alone.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/relay.sh
. "$TESTS_DIR/helpers/relay.sh"

VM=("$TOP/scripts/vm" --cpus 2)

cd "$TMP" || exit 2
relay "procfs and run on v2" \
	"${VM[@]}" --append psi=1 -- bash "$TESTS_DIR/helpers/quota.sh"
relay "procfs and run on v1" \
	"${VM[@]}" --cgroup v1 -- bash "$TESTS_DIR/helpers/quota.sh"
relay "a runc container on v1" \
	"${VM[@]}" --cgroup v1 -- bash "$TESTS_DIR/guest/runc.sh"
finish
