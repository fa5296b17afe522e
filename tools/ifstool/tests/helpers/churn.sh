# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Made-up captures of monitor -r. Source lib.sh first; they work in $TMP.

cd "$TMP" || exit

# capture AWK: a sparse capture, of the calls that AWK makes.
capture() {
	awk 'function row(cgroup, rest) { print "2026-12-25T10:00:00Z," cgroup "," rest }
	function sample(cgroup, total, self) {
		if (!seen[cgroup]++)
			row(cgroup, "meta,full,1")
		row(cgroup, sprintf("rundelay,total_time_ns,%.0f", total))
		row(cgroup, sprintf("rundelay,self_time_ns,%.0f", self))
		row(cgroup, sprintf("meta,monotonic_ns,%.0f", now))
	}
	BEGIN {
		print "timestamp,cgroup_id,category,metric_type,value"
		row("ci", "meta,format,1")
		row("ci", "meta,sparse,1")
		now = 1e9
		'"$1"'
	}'
}

# totals FILE OPTION...: the first cgroup's time, and all own-task times together.
totals() {
	"$IFSTOOL" summary --json "$@" 2>warnings | grep -oE '"(total|self)_ns":"[0-9]+"' |
		awk -F'"' '/total/ && !n++ { total = $4 } /self/ { self += $4 }
			END { printf "%.0f %.0f\n", total, self }'
}

# churn: 112,000 jobs. Each loses 1 us, but for job90000, which loses 5 s.
churn() {
	capture '
	sample("ci", 0, 0)
	for (i = 1; i <= 112000; i++) {
		job = "ci/pool/job" i
		lost = i == 90000 ? 5e9 : 1000
		sample(job, 0, 0)
		now += 1e7
		sample(job, lost, lost)
		row(job, "meta,gone,1")
		sum += lost
		if (i % 100 == 0)
			sample("ci", sum, 0)
	}'
}
