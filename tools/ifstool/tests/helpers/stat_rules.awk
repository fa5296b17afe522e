# SPDX-License-Identifier: GPL-2.0-only
# usage: awk -f stat_rules.awk READING...
# Checks successive readings of one interference.stat against openEuler's
# layout, and against what its tool relies on. Prints each fault.

function fault(text) {
	print FILENAME ":" FNR ": " text ": " $0
	failed = 1
}

function ns(edge, part) {
	split(edge, part, " ")
	return part[1] * (part[2] == "s" ? 1e9 : part[2] == "ms" ? 1e6 : part[2] == "us" ? 1e3 : 1)
}

function count(key, value) {
	if (key in was && value + 0 < was[key])
		fault("a counter fell")
	was[key] = value + 0
	seen[key] = readings
}

function end_reading(key) {
	if (state != "between")
		fault("a reading does not end with a blank line")
	for (key in seen)
		if (seen[key] != readings)
			fault(key " vanished")
}

BEGIN {
	nr_names = split("spinlock mutex smt rundelay wakelat throttle softirq hardirq sleep", names)
	for (i = 1; i <= nr_names; i++)
		rank[names[i]] = i
	EDGE = "([0-9]+ ns|[0-9]+[.][0-9][0-9] (us|ms|s))"
}

FNR == 1 {
	if (readings)
		end_reading()
	readings++
	if ($0 != "Interference      Total Time (ns)")
		fault("not the header")
	state = "totals"
	last_rank = last_row = 0
	next
}

$0 == "" {
	if (state == "between" || state == "title")
		fault("an empty section")
	state = "between"
	next
}

state == "totals" {
	if ($0 !~ /^[a-z]+ +[0-9]+$/ || $0 != sprintf("%-18s%s", $1, $2))
		fault("not a lower-case name, padded to 18, and one integer")
	this_rank = $1 in rank ? rank[$1] : nr_names + FNR
	if (this_rank <= last_rank)
		fault("out of order")
	last_rank = this_rank
	row[$1] = FNR
	count($1, $2)
	next
}

state == "between" {
	if ($0 != $1 " distribution" || row[$1] <= last_row)
		fault("not the next category's title")
	category = $1
	last_row = row[$1]
	state = "title"
	next
}

{
	label = substr($0, 1, index($0, ")"))
	if (label !~ "^[[]" EDGE "(, " EDGE "| [.][.][.][.] )[)]$" ||
	    $NF !~ /^[1-9][0-9]*$/ || $0 != sprintf("%-24s: %s", label, $NF))
		fault("not a label, padded to 24, a colon and a count above 0")
	edge = label
	gsub(/^[[]|,.*/, "", edge)
	if (state == "buckets" && ns(edge) >= low)
		fault("not longest first")
	low = ns(edge)
	state = "buckets"
	count(category " " label, $NF)
}

END {
	end_reading()
	exit failed || !readings
}
