# SPDX-License-Identifier: GPL-2.0-only
# Reads the exporter's pages, oldest first, and prints what promtool lets pass:
# buckets that fall or miss _count, repeated series, a broken limit, and a
# counter below its last value, however long ago that was shown.

function fault(text) {
	print "page " pages ": " text
}

function end_page() {
	if (count != said["ifs_export_series"])
		fault(count " series, but it says " said["ifs_export_series"])
	if (count > said["ifs_export_max_series"])
		fault(count " series are over the limit")
}

/^# TYPE / { type = $4 }
/^#/ { next }

{
	series = substr($0, 1, length($0) - length($NF) - 1)
	value = $NF + 0
	if (!count++)
		pages++
	if (page_of[series] == pages)
		fault("repeated: " series)
	if (type != "gauge" && value < last[series])
		fault("fell from " last[series] " to " value ": " series)
	page_of[series] = pages
	last[series] = value
}

type == "histogram" && /^[a-z_]*_bucket/ {
	edge = series
	sub(/.*le="/, "", edge)
	closed = edge ~ /Inf/
	if (value < below || (!closed && edge + 0 <= edge_below))
		fault("does not rise: " $0)
	below = value
	edge_below = edge + 0
}

type == "histogram" && /^[a-z_]*_count/ {
	if (!closed || value != below)
		fault("differs from its +Inf bucket: " $0)
	below = edge_below = closed = 0
}

/^ifs_export_/ { said[series] = value }

# The last series of a page.
/^ifs_export_peak_resident_bytes / {
	end_page()
	count = 0
}

END {
	if (count || !pages)
		fault("is cut short")
}
