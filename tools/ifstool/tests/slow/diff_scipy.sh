#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The intervals that diff prints, against SciPy, on seeded runs of many shapes.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/report.sh
. "$TESTS_DIR/helpers/report.sh"

/usr/bin/python3 -c 'import scipy' 2>/dev/null || skip_all "python3-scipy is not installed"

rates() {
	local file

	for file in "$1"/*.csv; do
		awk -F , '$3 == "softirq" && $4 == "total_time_ns" { ns = $5 } END { printf "%.2f\n", ns / 4 }' "$file"
	done | jq -sc .
}

for seed in {1..20}; do
	synth "b$seed" --seed "$seed" --runs $((3 + seed % 7)) --noise 0.1 softirq=10000:5000 hardirq=1:1
	synth "c$seed" --seed "9$seed" --runs $((3 + seed % 11)) --noise 0.0$((1 + seed % 9)) \
		softirq=$((1000 * seed)):5000 hardirq=1:1
	run "$IFSTOOL" diff "b$seed" "c$seed" --json --fail-if 'any.time>+10%'
	jq -c --argjson base "$(rates "b$seed")" --argjson curr "$(rates "c$seed")" '
		def ours(list): list[] | select(.name == "softirq.time").interval;
		[$base, $curr, 0.05, ours(.metrics)], [$base, $curr, 0.05 / 3, ours(.checks)]' <<<"$out"
done >cases

is "40 intervals, plain and corrected, end where Welch's test does" "$(/usr/bin/python3 -c '
import json
from scipy.stats import ttest_ind

print(sum(all(abs(ttest_ind(curr, [end * v for v in base], equal_var=False).pvalue - alpha) < 1e-7
              for end in ends) and ends[0] < ends[1]
          for base, curr, alpha, ends in map(json.loads, open("cases"))))')" 40
finish
