#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The HTML report in headless Chromium, offline. With $SCREENSHOTS set to a
# folder, it leaves pictures there.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/report.sh
. "$TESTS_DIR/helpers/report.sh"

command -v chromedriver >/dev/null || skip_all "chromium-driver is not installed"
/usr/bin/python3 -c 'import selenium' 2>/dev/null || skip_all "python3-selenium is not installed"

markup='<img src=x onerror=alert(1)></script><!--'
synth one.csv --seconds 100 --cpus 1 --cgroup "$markup" hardirq=1000:2000:eth0 \
	rundelay=100:10000:/sshd "rundelay=50:4000000:/$markup:40-60" '<SCRIPT SRC=X.JS>=5:1000'
synth before --runs 5 --noise 0.05 --spread 2 --cpus 1 softirq=1000:20000:NET_RX rundelay=100:10000
synth after --runs 5 --noise 0.05 --spread 2 --cpus 1 softirq=1000:5000:NET_RX rundelay=100:10000 --seed 2
synth many.csv --cgroups 12 rundelay=100:10000
synth long.csv --seconds 5000 hardirq=1000:2000 hardirq=1:500000000::3333-3334
for name in one many long; do
	"$IFSTOOL" report $name.csv -o $name.html
done 2>/dev/null
"$IFSTOOL" report before after --fail-if 'softirq.time>+10%' -o runs.html 2>/dev/null

/usr/bin/python3 "$TESTS_DIR/helpers/report_browser.py" "$markup" >results 2>log
is "the browser ran to the end" "$?$(cat log)" 0
while IFS=$'\t' read -r name actual expected; do
	like "$name" "$actual" "$expected"
done <results
finish
