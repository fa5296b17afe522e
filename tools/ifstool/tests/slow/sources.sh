#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The kernel and BPF sources side by side, in a guest with sibling threads and
# queued spinlocks.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/relay.sh
. "$TESTS_DIR/helpers/relay.sh"

relay "siblings" "$TOP/scripts/vm" --threads 2 --cpu max,-hypervisor -- \
	"$TESTS_DIR/helpers/perform" kernel,bpf smt spinlock ksoftirqd weights blip crowd
finish
