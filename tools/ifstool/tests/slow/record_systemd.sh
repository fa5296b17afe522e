#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The recorder's unit under a real systemd, on the patched kernel in a guest.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"
# shellcheck source=tools/ifstool/tests/helpers/guest.sh
. "$TESTS_DIR/helpers/guest.sh"
# shellcheck source=tools/ifstool/tests/helpers/systemd.sh
. "$TESTS_DIR/helpers/systemd.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"

[ -x /lib/systemd/systemd ] || skip_all "needs systemd"
move_to_guest "$@"

ID=$(printf %064d 7)

# has_samples COUNT
has_samples() {
	[ "$(inside /run/ifstool summary --from=-1h -G / --json | jq '.cgroups[0].samples')" -ge "$1" ]
} 2>/dev/null

boot_systemd /node
stage_open
groups "docker/$ID" jobs
weight jobs 10000
inside install -d -m 700 "/var/lib/docker/containers/$ID"
echo '{"Name":"/db"}' | inside tee "/var/lib/docker/containers/$ID/config.v2.json" >/dev/null
start "docker/$ID" 0 spin 600000

check "the unit starts" inside systemctl start ifstool-record
check "its history can be read while it runs" wait_for 180 has_samples 15
groups jobs/nightly
play jobs/nightly 0 spin 4000
rmdir "$V2/$STAGE/jobs/nightly"
pause 3
inside systemctl stop ifstool-record
is "it ends in good order" "$(inside systemctl show -P Result ifstool-record)" success

run inside /run/ifstool incidents -G db --json
is "the incident is there, by the name that only root can read" \
	"$(jq -r '.incidents[] | "\(.container) \(.culprit)"' <<<"$out")" "db $STAGE/jobs/nightly"
run inside sh -c "/run/$(jq -r '.incidents[0].command' <<<"$out") --json"
is "with the job's process, from the kernel source" \
	"$(jq -r '"\(.source) \(.culprits[0].processes[0].name)"' <<<"$out")" "kernel workload"
refuses "another user cannot read it" private \
	inside setpriv --reuid 65534 --regid 65534 --clear-groups /run/ifstool incidents

# As the guide has it.
samples=$(inside /run/ifstool summary --from=-1h -G / --json 2>/dev/null | jq '.cgroups[0].samples')
printf '[Service]\nStateDirectory=ifstool\nStateDirectoryMode=0700\n' \
	>"$UNITS/ifstool-export.service.d/history.conf"
echo "ARGS=--textfile /run/ifstool-export/ifs.prom --history /var/lib/ifstool" |
	inside tee /etc/default/ifstool-export >/dev/null
inside systemctl daemon-reload
inside systemctl start ifstool-export
check "the exporter's unit can carry the history on" wait_for 180 has_samples $((samples + 3))
finish
