#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The guest tests of look-up, procfs and run, on cgroup v1 and on a hybrid host.
# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

for layout in v1 hybrid; do
	for test in runc procfs; do
		check "$test on $layout" "$TOP/scripts/vm" --cpus 2 --cgroup $layout \
			-- "$TESTS_DIR/guest/$test.sh"
	done
done
finish
