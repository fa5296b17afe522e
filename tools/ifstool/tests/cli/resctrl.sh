#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# resctrl's groups, against a model of the file system that follows real threads.

# The model's mount must not outlive the test.
if [ $EUID -eq 0 ] && [ -z "$IFS_OWN_MOUNTS" ] && unshare -m true 2>/dev/null; then
	IFS_OWN_MOUNTS=1 exec unshare -m "$0"
fi

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/metrics.sh
. "$TESTS_DIR/helpers/metrics.sh"
# shellcheck source=tools/ifstool/tests/helpers/stage.sh
. "$TESTS_DIR/helpers/stage.sh"

[ -n "$IFS_OWN_MOUNTS" ] || skip_all "needs root and a mount namespace"
[ -w /dev/fuse ] || skip_all "needs /dev/fuse"
/usr/bin/python3 -c 'import fusepy' 2>/dev/null || skip_all "needs python3-fusepy"

stage_open
groups app
live_sysroot
R=$ROOT/sys/fs/resctrl
spawn "$TESTS_DIR/helpers/resctrl_mock.py" "$R"
at_exit "umount -l '$R'"
wait_for 30 test -d "$R/info" || skip_all "cannot mount FUSE"

OPTIONS=(--json --metrics "mbw,llcocc" --mem-bw-max-bps 1e7 --llc-size-bytes 10M)

measure() {
	run rooted intp "${OPTIONS[@]}" -G "$STAGE/app" -d 0.2 "$@"
}

# Measures in the background, as $follower.
follow() {
	rm -f "$TMP/rows"
	spawn "$IFSTOOL" --sysroot "$ROOT" intp "${OPTIONS[@]}" -G "$STAGE/app" \
		-i 0.2 >"$TMP/rows"
	follower=$spawned
	wait_for 30 has_lines "$TMP/rows" 1
}

# The groups of ours that exist, as CONTROL:THREADS.
ours() {
	local dir

	for dir in "$R"/{,*/}mon_groups/ifstool-*; do
		[ -d "$dir" ] || continue
		echo "$(dirname "${dir#"$R"}" | sed 's,/mon_groups,,'):$(paste -sd, "$dir/tasks")"
	done | paste -sd' '
}

ours_are() {
	[ "$(ours)" = "$1" ]
}

# become NAME GROUPS
become() {
	wait_for 20 ours_are "$2"
	is "$1" "$(ours)" "$2"
}

spawn sleep 600 && plain=$spawned
spawn sleep 600 && gold=$spawned
spawn sleep 600 && late=$spawned
enter "$plain" app
enter "$gold" app
mkdir "$R/gold"
echo "$gold" >"$R/gold/tasks"
: >"$R/mock/reallocations"

measure
is "occupancy adds groups and domains" "$(field '.llcocc | "\(.v) \(.status) \(.scope)"')" "40 ok target"
is "its groups are removed at the end" "$(ours)" ""

follow
is "each thread stays under its control group" "$(ours)" ":$plain /gold:$gold"
enter "$late" app
become "a thread that joins the cgroup is followed" ":$plain,$late /gold:$gold"
enter "$late" .
become "one that leaves is let go" ":$plain /gold:$gold"
near "bandwidth adds groups and domains" \
	"$(jq -s '[.[].mbw.v] | sort | .[length / 2 | floor]' "$TMP/rows")" 40 15

measure
like "a second run leaves the first one's threads" "$(field .llcocc.note)" "another tool's group"
is "and its groups" "$(ours)" ":$plain /gold:$gold"
kill -KILL "$follower"
wait "$follower" 2>/dev/null
is "a killed run leaves groups behind" "$(ours)" ":$plain /gold:$gold"
measure
is "the next run removes them and measures" "$(field .llcocc.v):$(ours)" "40:"

follow
reap "$follower"
is "SIGTERM leaves none" "$(ours)" ""
rooted intp "${OPTIONS[@]}" -G "$STAGE/app" -i 50ms | head -n 1 >/dev/null
is "nor does a closed pipe" "$(ours)" ""

mkdir "$R/mon_groups/other"
echo "$plain" >"$R/mon_groups/other/tasks"
measure
is "another tool keeps its thread" "$(<"$R/mon_groups/other/tasks")" "$plain"
like "and the rest is marked as a part" "$(field '.llcocc | "\(.v) \(.status) \(.note)"')" \
	"^20 degraded covers 1 of 2 threads.*--resctrl-take"
measure --resctrl-take
is "--resctrl-take borrows it and gives it back" \
	"$(field .llcocc.v) $(<"$R/mon_groups/other/tasks")" "40 $plain"
rmdir "$R/mon_groups/other"

for word in Unavailable Error; do
	echo $word >"$R/mock/word"
	measure
	like "a domain that reads $word is left out" "$(field '.llcocc | "\(.v) \(.note)"')" \
		"^20 covers 2 of 4 .*$word"
done
: >"$R/mock/word"

echo 0 >"$R/mock/free_rmids"
measure
like "no free RMID gives null and the cause" "$(field '"\(.llcocc.v) \(.mbw.v) \(.mbw.note)"')" \
	"^null null .*Out of RMIDs; no RMID is free"
run rooted intp "${OPTIONS[@]}" -d 0.1
is "the host needs no RMID" "$(field '.mbw | "\(.status) \(.scope)"')" "ok host"
echo busy >"$R/mock/free_rmids"
follow
echo 100 >"$R/mock/free_rmids"
become "RMIDs that are draining are tried again" ":$plain /gold:$gold"
reap "$follower"

run rooted intp "${OPTIONS[@]}" -p "$gold" -d 0.1
is "-p measures a process" "$(field .llcocc.v)" 20
measure --no-resctrl
like "--no-resctrl switches it off" "$(field .llcocc.note)" "switched off"
is "no thread ever changed its allocation" "$(<"$R/mock/reallocations")" ""

# The model's one PSI file fails as all do on a kernel that has PSI switched off.
PSI=$TMP/psi
mkdir -p "$PSI/sys/fs/cgroup/a"
mkdir -p "$PSI/proc/self" "$PSI/proc/10"
echo "1 1 1" | tee "$PSI"/proc/{self,10}/schedstat >/dev/null
echo cpu >"$PSI/sys/fs/cgroup/cgroup.controllers"
echo 10 >"$PSI/sys/fs/cgroup/a/cgroup.threads"
ln -s "$R/mock/cpu.pressure" "$PSI/sys/fs/cgroup/a/"
run "$IFSTOOL" --sysroot "$PSI" monitor --source procfs -G a -i 20ms -d 0.1 -o "$TMP/psi.csv"
is "PSI that gives EOPNOTSUPP is said once, with psi=1" "$status $(grep -c psi=1 <<<"$err")" "0 1"

finish
