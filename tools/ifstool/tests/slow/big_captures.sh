#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Whatever monitor -r can write is read, and no time goes missing.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/churn.sh
. "$TESTS_DIR/helpers/churn.sh"

churn >churn.csv
is "-G reads one that would be folded" "$(totals churn.csv -G ci/pool/job99999)" "1000 1000"
is "in explain too" \
	"$("$IFSTOOL" explain --json churn.csv -G ci/pool/job99999 | jq -r .stolen_ns)" 1000
"$IFSTOOL" explain churn.csv >explained 2>/dev/null
like "explain keeps the job that lost most" "$? $(grep -m 1 -o 'ci/pool/job[0-9]*' explained)" \
	"^0 ci/pool/job90000$"
run "$IFSTOOL" report churn.csv -o churn.html
like "so does report" "$status $err" "^0 .*only in their ancestors.*job90000 lost most"
run "$IFSTOOL" diff churn.csv churn.csv -G ci/pool/job99999 --per run --json
is "and diff reads it" \
	"$status $(jq '.metrics[] | select(.name == "rundelay.time").base' <<<"$out")" "0 1000"

# Those that are folded go on counting, and one is made again.
capture '
	for (round = 0; round < 3; round++) {
		sample("ci", round * 600000 + (round == 2) * 7, 0)
		for (i = 1; i <= 60000; i++)
			sample("ci/c" i, 500 + round * 10, 500 + round * 10)
		now += 1e9
	}
	row("ci/c50000", "meta,gone,1")
	delete seen["ci/c50000"]
	sample("ci/c50000", 0, 0)
	now += 1e9
	sample("ci/c50000", 7, 7)' >wide.csv
is "60,000 cgroups at once" "$(totals wide.csv)" "1200007 1200007"

# Each run sees 2,000 sources of interrupts, and each sample 200 new ones.
for n in 1 2 3; do
	capture '
	for (round = 0; round < ('$n' == 1 ? 90 : 10); round++) {
		row("ci", "meta,full,1")
		seen["ci"] = 1
		row("ci", "interrupts,counter_total," round * 200)
		for (i = 0; i < 400; i++)
			row("ci", "interrupts,counter_source:vf'$n'-" round * 200 + i "," (i < 200))
		sample("ci", round, round)
		now += 1e9
	}' >irq$n.csv
done
is "interrupts that come and go" \
	"$("$IFSTOOL" summary --json irq1.csv 2>/dev/null | jq -r '.cgroups[0].series.interrupts.total')" \
	17800
mkdir runs
mv irq[23].csv runs
sed s/vf2/vf4/ runs/irq2.csv >runs/irq4.csv
check "and those of several runs together" "$IFSTOOL" diff runs runs

mkdir many
python3 -c 'import os
for n in range(10001): os.symlink(os.environ["FIXTURES"] + "/capture-format1.csv", f"many/{n}.csv")'
is "over 10,000 runs in a folder" "$("$IFSTOOL" diff many runs --json | jq .base.runs)" 10001
finish
