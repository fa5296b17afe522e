# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # see programs.sh
# The usual method: take the victim's highest pressure and, if it is high, blame
# the other cgroup that uses the most of that resource.

PRESSED_PERCENT=10
RESOURCES=(cpu io memory)

# uses RESOURCE: each child of the stage, with its microseconds or bytes.
uses() {
	local files

	case $1 in
	cpu) files=("$V2/$STAGE"/*/cpu.stat) ;;
	io) files=("${BLKIO_V1:-$V2}/$STAGE"/*/{io.stat,blkio.throttle.io_service_bytes_recursive}) ;;
	memory) files=("${MEMORY_V1:-$V2}/$STAGE"/*/memory.{current,usage_in_bytes}) ;;
	esac
	grep -soHP '(^usage_usec |^Total |\b[rw]bytes=|^(?=\d+$))\K\d+' "${files[@]}" |
		awk -F'[/:]' '{ sum[$(NF - 2)] += $NF } END { for (name in sum) printf "%s %.0f\n", name, sum[name] }'
}

usual_method() {
	local -A before_us
	local start_us=${EPOCHREALTIME/./} resource gain most=0 worst

	for resource in "${RESOURCES[@]}"; do
		before_us[$resource]=$(pressure_us "$victim" "$resource")
		{ echo - 0 && uses "$resource"; } >"$TMP/$resource.used"
	done
	# Of memory it is what they hold that counts.
	echo - 0 >"$TMP/memory.used"
	pause "$PHASE_S"
	for resource in "${RESOURCES[@]}"; do
		gain=$(($(pressure_us "$victim" "$resource") - ${before_us[$resource]}))
		[ $gain -le $most ] || most=$gain worst=$resource
	done
	if [ $((100 * most / (${EPOCHREALTIME/./} - start_us))) -lt $PRESSED_PERCENT ]; then
		echo "quiet -"
		return
	fi
	uses "$worst" | awk -v own="${victim%%/*}" 'NR == FNR { before[$1] = $2; next }
		$1 != own && $2 - before[$1] > most { most = $2 - before[$1]; name = $1 }
		END { print "neighbour", name ? name : "-" }' "$TMP/$worst.used" -
}
