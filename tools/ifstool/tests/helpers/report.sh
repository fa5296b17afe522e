# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the tests of report and diff. Source lib.sh first; they work in $TMP.

cd "$TMP" || exit 2

# synth OUTPUT LOAD... [OPTION...]: see fixtures/report/synth.py.
synth() {
	"$FIXTURES/report/synth.py" "$@" || exit 2
}

# chart FILE FILTER: a jq filter on the data behind a report's charts. It may
# use series(NAME), and unpack for the packed arrays.
chart() {
	sed -n 's|^<script id="data"[^>]*>\(.*\)</script>$|\1|p' "$1" | jq -cr '
		def series($name): .subjects[0].series[] | select(.name == $name);
		def unpack: [split(" ")[] | if startswith("z") then range(.[1:] | tonumber) | 0
			elif . == "?" then null else tonumber end];'"$2"
}

# prose FILE: what a report says without its scripts, on one line.
prose() {
	sed -n '/^<body>/,/^<footer>/p' "$1" | sed 's/<[^>]*>/ /g' | tr -s ' \n' ' '
}

# metric NAME FILTER: a jq filter on one metric of the diff --json in $out.
metric() {
	# shellcheck disable=SC2154 # set by run
	jq -cr --arg name "$1" ".metrics[] | select(.name == \$name) | $2" <<<"$out"
}
