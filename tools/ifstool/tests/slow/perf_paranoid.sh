#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Where perf events are refused, the remedy that we give works. The guest's
# kernel is built from Debian's source, so it has Debian's level 3.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/guest.sh
. "$TESTS_DIR/helpers/guest.sh"

move_to_guest "$@"
chmod 755 "$TMP"
cp "$IFSTOOL" "$TMP/ifstool"

# with LEVEL CAPABILITY ARGUMENT...: ifstool as another user.
with() {
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
	setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps "+$2" \
		--ambient-caps "+$2" "$TMP/ifstool" "${@:3}"
}

# doctor LEVEL CAPABILITY
doctor() {
	with "$@" doctor --source procfs 2>&1 | grep ^Perf
}

# llcmr LEVEL CAPABILITY
llcmr() {
	with "$@" intp --metrics llcmr -d 10ms --llc-ref-event software/config=0/ \
		--llc-miss-event software/config=1/ 2>&1
}

REMEDY="CAP_SYS_ADMIN while kernel.perf_event_paranoid is above 2; set it to 2"
like "at 3 with CAP_PERFMON, intp gives the remedy" "$(llcmr 3 perfmon)" "$REMEDY"
like "and so does doctor" "$(doctor 3 perfmon)" "$REMEDY"
like "at 3, CAP_SYS_ADMIN is enough" "$(doctor 3 sys_admin)" allowed
like "at 2, CAP_PERFMON is" "$(doctor 2 perfmon)" allowed
like "at 2 without it, doctor asks for no more" \
	"$(with 2 kill doctor --source procfs --json 2>&1)" \
	'"perf_events":\{"works":false,"note":"perf events need root, CAP_PERFMON or'
finish
