# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Starts exporters on loopback, checks their pages, and unpacks Prometheus.

PACKAGES=${XDG_CACHE_HOME:-$HOME/.cache}/ifs
PROMETHEUS=$PACKAGES/prometheus
CONTRIB=$TOP/tools/ifstool/contrib
export CONTRIB

# unpack_package NAME: into $PACKAGES/NAME. To install it would start its daemon.
unpack_package() {
	[ ! -d "$PACKAGES/$1" ] || return 0
	mkdir -p "$PACKAGES" "$TMP/deb-$1"
	(cd "$TMP/deb-$1" && apt-get download "$1") >"$TMP/apt.log" 2>&1 &&
		dpkg -x "$TMP/deb-$1"/*.deb "$PACKAGES/$1.$$" &&
		mv -T "$PACKAGES/$1.$$" "$PACKAGES/$1"
}

promtool() {
	"$PROMETHEUS/usr/bin/promtool" "$@"
}

# stop_process PID: leaves $status.
stop_process() {
	status=0
	kill "$1" 2>/dev/null
	# shellcheck disable=SC2034 # read by the tests
	wait "$1" 2>/dev/null || status=$?
}

listening_or_dead() {
	grep -q listening "$log" || ! kill -0 "$exporter" 2>/dev/null
}

# start_exporter COMMAND...: on a free port. Sets $exporter, $port and $log.
start_exporter() {
	log=$(mktemp "$TMP/log.XXXXXX")
	"$@" --listen 0 2>"$log" &
	exporter=$!
	at_exit "! jobs -p | grep -qx $exporter || stop_process $exporter"
	wait_for 120 listening_or_dead
	port=$(sed -n 's|.*http://127.0.0.1:\([0-9]*\)/.*|\1|p' "$log")
	[ -n "$port" ] && return
	fail "the exporter starts" "$(<"$log")"
	finish
}

# fetch PORT PATH [CURL_OPTION]...
fetch() {
	curl -s --noproxy '*' --max-time 20 "${@:3}" "http://127.0.0.1:$1$2"
}

# value PAGE SERIES: to Prometheus, an empty label is none.
value() {
	SERIES="$2 " awk '{ gsub(/,[a-z]*=""/, "") }
		index($0, ENVIRON["SERIES"]) == 1 { print $NF + 0 }' "$1"
}

# total PAGE METRIC [REGEX]: the sum of its series that match.
total() {
	awk -v metric="$2{" -v match_="${3-}" '
		index($0, metric) == 1 && $0 ~ match_ { sum += $NF }
		END { printf "%.9f\n", sum }' "$1"
}

# page_faults PAGE...: prints what is wrong with a run of pages, oldest first.
page_faults() {
	LC_ALL=C awk -f "$TESTS_DIR/helpers/page_faults.awk" "$@"
}
