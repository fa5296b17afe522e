#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The systemd units are valid, and the exporter's capabilities are the fewest.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"

UNIT=$CONTRIB/ifstool-export.service

# The checkout may be closed to other users.
chmod 755 "$TMP"
cp "$IFSTOOL" "$TMP/ifstool"
for unit in "$CONTRIB"/*.service; do
	sed "s|/usr/bin/ifstool|$TMP/ifstool|" "$unit" >"$TMP/${unit##*/}"
	run systemd-analyze verify --man=no "$TMP/${unit##*/}"
	is "${unit##*/}: systemd-analyze verify" "$status $out$err" "0 "
	run systemd-analyze security --offline=true --threshold=30 "$unit"
	is "${unit##*/}: systemd-analyze rates its exposure at 3.0 or less" "$status" 0
	is "${unit##*/}: it can gain no other capability" \
		"$(sed -n 's/^CapabilityBoundingSet=//p' "$unit")" \
		"$(sed -n 's/^AmbientCapabilities=//p' "$unit")"
done

stage_open
[ $# -gt 0 ] || need_bpf
read -ra CAPS < <(sed -n 's/^AmbientCapabilities=//p' "$UNIT" | tr '[:upper:]' '[:lower:]')

# confined CAPABILITY...: sets $confined to an exporter that has only those.
confined() {
	local caps

	caps=-all$(printf ',+%s' "${@#cap_}")
	confined=(setpriv --reuid 65534 --regid 65534 --clear-groups --no-new-privs
		--bounding-set "$caps" --inh-caps "$caps" --ambient-caps "$caps"
		"$TMP/ifstool" export -G "$STAGE" --source "$SOURCE")
}

names_hog() {
	fetch "$port" /metrics | grep -q "cgroup=\"$STAGE/victim\".*culprit=\"$STAGE/hog\""
}

SOURCE=${1:-bpf}
groups victim hog
confined "${CAPS[@]}"
start_exporter "${confined[@]}"
start hog 0 spin 60000
start victim 0 spin 60000
check "$SOURCE: with exactly the unit's capabilities it names a hog" wait_for 20 names_hog
stop hog victim
stop_process "$exporter"
if [ "$SOURCE" = bpf ]; then
	for cap in "${CAPS[@]}"; do
		confined "$cap"
		refuses "$cap alone is too little" CAP_ "${confined[@]}" --listen 0 -d 1ms
	done
fi
finish
