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

# synth_node OUTPUT: 100 s of two pods and two services. From 40 to 50 s, the backup
# takes from both containers of one pod. A late cgroup comes at 60 s.
synth_node() {
	local id=0123456789abcdef0123456789abcdef loads=() n
	local web=kubepods/pod$id etl=kubepods/pod${id/0/f}

	for n in {1..12}; do
		loads+=("misc/$n@rundelay=10:$((n * 1000)):/system.slice/cron.service")
	done
	synth "$1" --seconds 100 --parent kubepods --parent $web --life late=60-100 \
		--meta "container:$web/$id$id=shop/web-1/app" --meta "container:$web/${id/0/a}$id=shop/web-1/proxy" \
		--meta "container:$etl/${id/0/b}$id=jobs/etl-7/main" \
		"$web/$id$id@rundelay=100:1000000:/$etl/${id/0/b}$id" \
		"$web/$id$id@rundelay=100:3000000:/system.slice/backup.service/tar:40-50" \
		"$web/${id/0/a}$id@rundelay=100:1000000:/system.slice/backup.service/gzip:40-50" \
		"$etl/${id/0/b}$id@rundelay=100:20000000:self" "$etl/${id/0/b}$id@hardirq=100:1000:eth0" \
		"late@rundelay=100:500000:/system.slice/cron.service" "late@rundelay=100:100000" "${loads[@]}"
}

# big_node CGROUPS STEP: an hour in which all are busy, each with eight culprits.
big_node() {
	awk -v cgroups="$1" -v step="$2" 'BEGIN {
		srand(1)
		split("rundelay throttle softirq hardirq spinlock memstall iowait", cats)
		print "timestamp,cgroup_id,category,metric_type,value"
		for (c = 0; c < cgroups; c++)
			path[c] = sprintf("kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod%032d.slice", c)
		for (t = 0; t <= 3600; t += step) for (c = 0; c < cgroups; c++) {
			head = sprintf("2026-03-01T%02d:%02d:%02dZ,%s,", t / 3600, t / 60 % 60, t % 60, path[c])
			if (!t)
				print head (c ? "" : "meta,format,1\n" head) "meta,container:" path[c] "=shop/checkout-7d9c8b6f5-" c ",1"
			for (k = 1; k <= 8; k++) {
				took[c, k] += ns = int(rand() * step * 3e7)
				total[c, 1] += ns
			}
			for (i = 1; i <= 7; i++)
				printf "%s%s,total_time_ns,%.0f\n", head, cats[i], total[c, i] += int(rand() * step * 2e7)
			printf "%srundelay,blame_total_ns,%.0f\n", head, total[c, 1]
			for (k = 1; k <= 8; k++)
				printf "%srundelay,culprit_ns kind=cgroup entry=%d id=%d name=/%s,%.0f\n",
					head, k, k, path[(c + k) % cgroups], took[c, k]
			printf "%smeta,monotonic_ns,%.0f\n", head, (1000 + t) * 1e9
		}
	}'
}

# metric NAME FILTER: a jq filter on one metric of the diff --json in $out.
metric() {
	# shellcheck disable=SC2154 # set by run
	jq -cr --arg name "$1" ".metrics[] | select(.name == \$name) | $2" <<<"$out"
}
