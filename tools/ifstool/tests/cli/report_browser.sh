#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The HTML report in headless Chromium, offline. With $SCREENSHOTS set to a
# folder, it leaves pictures there.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/report.sh
. "$TESTS_DIR/helpers/report.sh"
# shellcheck source=tools/ifstool/tests/helpers/night.sh
. "$TESTS_DIR/helpers/night.sh"

command -v chromedriver >/dev/null || skip_all "chromium-driver is not installed"
/usr/bin/python3 -c 'import selenium' 2>/dev/null || skip_all "python3-selenium is not installed"

AXE=axe-core@4.14.1
AXE_FILE=${XDG_CACHE_HOME:-$HOME/.cache}/ifs/$AXE/axe.min.js

# Debian has no axe-core.
fetch_axe() {
	[ -s "$AXE_FILE" ] || { npm pack --silent --ignore-scripts "$AXE" >packed &&
		tar -xf "$(<packed)" package/axe.min.js && install -D -m644 package/axe.min.js "$AXE_FILE"; }
}

if ! fetch_axe 2>log; then
	skip "axe-core finds no serious violation" "npm cannot fetch $AXE"
	AXE_FILE=''
fi

markup='<img src=x onerror=alert(1)></script><!--'
synth one.csv --seconds 100 --cpus 1 --cgroup "$markup" hardirq=1000:2000:eth0 \
	rundelay=100:10000:/sshd "rundelay=50:4000000:/$markup:40-60" '<SCRIPT SRC=X.JS>=5:1000'
synth before --runs 5 --noise 0.05 --spread 2 --cpus 1 softirq=1000:20000:NET_RX rundelay=100:10000
synth after --runs 5 --noise 0.05 --spread 2 --cpus 1 softirq=1000:5000:NET_RX rundelay=100:10000 --seed 2
synth_node node.csv
synth late.csv --seconds 3000 --life late=1000-3000 web@rundelay=1:1000 \
	late@rundelay=100:500000 late@rundelay=100:5000000::2000-2010
synth base.csv web@rundelay=100:10000:/batch db@rundelay=100:10000 old@rundelay=100:2500000
synth current.csv --seconds 8 web@rundelay=100:1000000:/batch db@rundelay=100:10000 new@rundelay=100:2400000
synth tags.csv --cgroups 2 --cgroup "$markup" "rundelay=5:1000:/$markup"
synth long.csv --seconds 5000 hardirq=1000:2000 hardirq=1:500000000::3333-3334
for name in one node late tags long; do
	"$IFSTOOL" report $name.csv -o $name.html
done 2>/dev/null
night 0 record --history past -d 200 2>/dev/null
"$IFSTOOL" report --history past -o past.html 2>/dev/null
"$IFSTOOL" report base.csv current.csv -o change.html 2>/dev/null
"$IFSTOOL" report before after --fail-if 'softirq.time>+10%' -o runs.html 2>/dev/null

/usr/bin/python3 "$TESTS_DIR/helpers/report_browser.py" "$markup" "$AXE_FILE" >results 2>log
is "the browser ran to the end" "$?$(cat log)" 0
while IFS=$'\t' read -r name actual expected; do
	like "$name" "$actual" "$expected"
done <results

read -ra options <offered
run "$IFSTOOL" "${options[@]}" late.csv -o offered.html
like "the offered options give the span that was on view" "$(prose offered.html)" \
	'^ late .* 1 run of [34][0-9].0 s .* [67]\.[0-9]+ s stolen'
is "on paper, the page has its verdict, matrix and charts" \
	"$(pdftotext node.pdf - | grep -cE '^(Of 18 cgroups|Who takes from whom|Events by length \(UTC\))')" 3
# The bars and the heatmaps: both are left out unless the page asks for its colours.
for colour in bar:3b6fd4 heatmap:f3c34f stack:1b3a6b; do
	between "on paper, a ${colour%:*} has its colour" "$(pdftoppm -r 50 node.pdf | perl -0777 -ne \
		'print scalar(() = /\Q${\pack("H*", "'"${colour#*:}"'")}\E/g)')" 100 1000000
done
finish
