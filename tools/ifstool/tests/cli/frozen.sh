#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every command's output and exit status on fixed inputs, byte for byte. After a
# change that is meant, run it with FROZEN_UPDATE=1 and read git's diff.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/staged_node.sh
. "$TESTS_DIR/helpers/staged_node.sh"

cd "$TMP" || exit 2
cp -r "$FIXTURES"/released/* "$FIXTURES"/capture-*.csv .
EXPECTED=$FIXTURES/frozen/expected
# shellcheck disable=SC2034 # the commands below are evaluated
NO_HARDWARE=(--no-perf-events --no-resctrl)

ifstool() {
	"$IFSTOOL" "$@"
}

# frozen NAME: each line of input is a command, whose transcript is compared.
frozen() {
	local command

	while read -r command; do
		echo "\$ $command"
		(set -o pipefail && eval "$command") </dev/null 2>stderr
		echo "exit $?"
		sed 's/^/stderr: /' stderr
	done | sed -E "s|$TMP/||g; s/^(ifs_export_peak_resident_bytes) .*/\\1/" >"$1.txt"
	[ -z "${FROZEN_UPDATE-}" ] || cp "$1.txt" "$EXPECTED"
	check "$1" diff -u "$EXPECTED/$1.txt" "$1.txt"
}

# A report, less its style and scripts.
page() {
	sed '/^<style>/,/<\/style>/d; /^<script>/,/<\/script>/d'
}

# The probes measure this machine, so only the form of their output is fixed.
keys() {
	jq -rs '[.[] | .type as $type | paths | map(strings) | [$type] + . | join(".")] | unique[]'
}

frozen summary <<'END'
ifstool summary web.csv.gz
ifstool summary --json web.csv.gz
ifstool summary tree.csv.gz
ifstool summary --json -G /guest tree.csv.gz
ifstool summary capture-openeuler.csv
ifstool summary --json capture-openeuler.csv
ifstool summary --json capture-format1.csv
zcat web.csv.gz | head -n 200 | ifstool summary -
ifstool summary cpujitter.jsonl.gz
END

frozen explain <<'END'
ifstool explain web.csv.gz
ifstool explain --verbose web.csv.gz
ifstool explain --json web.csv.gz
ifstool explain tree.csv.gz
ifstool explain tree.csv.gz --json | jq -c '[.verdict, .certain, .headline, .advice, .culprits]'
ifstool explain tree.csv.gz -G nic -G locks/ --from 1 --to 4.5
ifstool explain tree.csv.gz -G spiky --from 10:00:02 --to 2026-12-25T10:00:04Z --min-share 90
ifstool explain spike.csv.gz
ifstool explain --json spike.csv.gz
ifstool explain capture-openeuler.csv
staged explain -G web -G threads -d 2 "${NO_HARDWARE[@]}"
staged explain --pod shop/checkout-0 -d 1 --json "${NO_HARDWARE[@]}"
END

frozen diff <<'END'
ifstool diff runs
ifstool diff runs --markdown --per run --fail-if 'run.wall>+10%'
ifstool diff runs --json --only 'rundelay*' --fail-if 'any.p99>100x'
ifstool diff web.csv.gz spike.csv.gz --fail-if 'stolen.time>+10%'
ifstool diff web.csv.gz tree.csv.gz
ifstool diff tree.csv.gz tree.csv.gz -G nic --from 1 --to 4.5 --json --only hardirq
ifstool diff web.csv.gz capture-openeuler.csv --only rundelay
ifstool diff cpujitter.jsonl.gz cpujitter.jsonl.gz
ifstool diff irqjitter.jsonl.gz irqjitter.jsonl.gz --only '*.time'
ifstool diff memjitter.jsonl.gz cpujitter.jsonl.gz
END

frozen report <<'END'
ifstool report web.csv.gz -o - | page
ifstool report tree.csv.gz -o - | page | grep -v '^<tbody\|^</tbody'
ifstool report runs -o - | page
ifstool report cpujitter.jsonl.gz -o - | page
ifstool report spike.csv.gz tree.csv.gz -G spiky --to 2.5 -o out.gp && cat out.gp
END

frozen top <<'END'
staged top -n 5
staged top --json -n 4 --leaves --sort taken --limit 4
staged top -G kubepods -f APP -s cpu
END

frozen export <<'END'
staged export --textfile ifs.prom -i 1 -d 5 --top 1 "${NO_HARDWARE[@]}" && grep -v ' 0$' ifs.prom
staged export --textfile ifs.prom -i 1 -d 2 -G web --max-series 90 "${NO_HARDWARE[@]}" && cat ifs.prom
END

frozen captures <<'END'
staged monitor -G web -d 2 -o - "${NO_HARDWARE[@]}" | cut -d, -f3-
staged monitor -G / -r -d 5 -o - --metrics none | grep ',ci/job,\|,gone,\|,end,\|container:'
staged watch -G spiky -t 'rundelay>100ms' -i 1 --before 1 --after 1 -d 6 -o spikes --metrics none && cat spikes/*
END

frozen host <<'END'
staged doctor -G web --source kernel | grep -v ^Perf
staged doctor --pod shop/checkout-0 --source kernel --json | jq -c 'del(.perf_events)'
staged interrupts -n 2
staged interrupts -n 1 --json
staged interrupts --once
staged intp -d 2 --source procfs "${NO_HARDWARE[@]}"
staged intp -d 1 -G nic --json "${NO_HARDWARE[@]}"
staged intp -d 1 -G nic --format table "${NO_HARDWARE[@]}"
staged intp -d 1 -G nic --format prometheus "${NO_HARDWARE[@]}"
END

# shellcheck disable=SC2034
PROBE=(--allow-unstable-counter --duration 0.02 -n 0.01 --threshold 900)
frozen probes <<'END'
{ ifstool cpujitter "${PROBE[@]}" --json 2>/dev/null || true; } | keys
{ ifstool memjitter "${PROBE[@]}" --json 2>/dev/null || true; } | keys
END
finish
