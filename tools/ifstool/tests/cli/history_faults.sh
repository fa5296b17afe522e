#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The history under damage, a full disk, a kill within a write, and other owners.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
if [ $EUID -eq 0 ] && [ "$1" != --apart ]; then
	unshare --mount bash "$0" --apart
	exit
fi
# shellcheck source=tools/ifstool/tests/helpers/night.sh
. "$TESTS_DIR/helpers/night.sh"

cd "$TMP" || exit

fingerprint() {
	(cd "$1" && sha256sum -- *)
}

night 0 record --history whole -d 40 2>/dev/null

cp -r whole damaged
python3 - <<'EOF'
import sqlite3
with sqlite3.connect("damaged/history.db") as db:
    data = bytearray(db.execute("SELECT data FROM blocks WHERE id = 3").fetchone()[0])
    data[len(data) // 2] ^= 4
    db.execute("UPDATE blocks SET data = ? WHERE id = 3", [data])
EOF
run "$IFSTOOL" summary --history damaged -G batch
like "one bit in a block: a message, and exit 3" "$status $err" "^3 .*10:00:10.*10:00:15.*damaged"
is "it costs that block alone" "$(loss batch --history damaged)" $((35 * 900))
run night 100 record --history damaged -d 40 --detail 1s
like "the recorder merges around it" "$status $err" "^0 .*damaged"
is "and loses no more" "$(loss batch --history damaged)" $((75 * 900))

cp -r whole later
sqlite3 later/history.db 'PRAGMA user_version = 2'
before=$(fingerprint later)
refuses "a later version's store: record" "version 2.*upgrade" night 0 record --history later -d 1
refuses "and explain" "version 2.*upgrade" "$IFSTOOL" explain --history later
is "it is untouched" "$(fingerprint later)" "$before"

mkdir foreign text
sqlite3 foreign/history.db 'CREATE TABLE t(x)'
seq 1000 >text/history.db
before=$(fingerprint foreign && fingerprint text)
refuses "another program's database" "another program" night 0 record --history foreign -d 1
refuses "a file that is no database" "not a database.*aside" night 0 record --history text -d 1
is "they are untouched" "$(fingerprint foreign && fingerprint text)" "$before"
refuses "a size too small to work in" "at least 8M" "$IFSTOOL" record --history whole --max-size 1M

"$IFSTOOL" --sysroot "$ROOT" record --history busy --source kernel -i 60 2>busy.log &
first=$!
wait_for 20 grep -q recording busy.log
before=$(fingerprint busy)
refuses "a second recorder" "already has a recorder" night 0 record --history busy -d 1
refuses "or an exporter" "already has a recorder" night 0 export --history busy --textfile a.prom -d 1
is "leaves it untouched" "$(fingerprint busy)" "$before"
kill $first
wait $first
like "SIGTERM stores the last samples" "$? $("$IFSTOOL" summary --history busy --from=-1m 2>/dev/null)" "^0 .*2 samples"

"$TESTS_DIR/helpers/night_tick" 0
"$IFSTOOL" --sysroot "$ROOT" record --history held --source kernel -i 0.1 2>held.log &
first=$!
wait_for 20 grep -q recording held.log
kill -STOP $first
stopped=$(date -u +%FT%T.%NZ)
"$TESTS_DIR/helpers/night_tick" 2
sleep 0.3
early=$(date -u +%FT%T.%NZ)
sleep 1.5
kill -CONT $first
kill $first
wait $first
run "$IFSTOOL" explain --history held -G batch --from "$stopped" --to "$early"
like "the time in which a recorder was held up is not quiet" "$err $out" "held up.*Lost: +1.80 s"

# Writes are counted for each thread. The first few make the tables.
for write in 2 9 23 38 57 74; do
	NIGHT_PREFIX=(strace -f -o /dev/null -e trace=pwrite64
		-e "inject=pwrite64:signal=KILL:when=$write")
	(night 0 record --history "cut$write" -d 40) 2>/dev/null
	cut=$?
	NIGHT_PREFIX=()
	night 100 record --history "cut$write" -d 5 2>/dev/null
	is "killed at write $write: it is whole, and goes on" \
		"$cut $(sqlite3 "cut$write/history.db" 'PRAGMA integrity_check') $(loss batch --history "cut$write" --from "$(at 100)")" \
		"137 ok 4500"
done

[ "$1" = --apart ] || { skip "a full disk" "needs root" && finish; }
mkdir small
mount -t tmpfs -o size=4m small small
at_exit "umount $TMP/small"
# The pauses let the recorder's thread catch up with virtual time.
cat >fill <<EOF
case \$1 in
21) sleep 0.5; cat /dev/zero >$TMP/small/filler 2>/dev/null ;;
61) sleep 0.5; cp $TMP/ifs.prom $TMP/meanwhile.prom
	$IFSTOOL summary --history $TMP/small/ifs >$TMP/meanwhile.txt; rm $TMP/small/filler ;;
esac
true
EOF
AT_TICK="sh $TMP/fill" run night 0 export --history small/ifs --textfile ifs.prom -d 90
like "a full disk is reported once, and so is its end" "$status $err" \
	$'^3 [^\n]*\n[^\n]*full[^\n]*gap[^\n]*\n[^\n]*recording again$'
like "the exporter goes on meanwhile" "$(<meanwhile.prom)" 'cgroup="batch"[^}]*rundelay"\} 54'
like "and the history can be read" "$(<meanwhile.txt)" "batch: 21 samples"
is "that time is a gap" "$(gaps small/ifs)" "10:00:20 10:01:00 the history could not be written"
cat /dev/zero >small/filler 2>/dev/null
AT_TICK="sh $TMP/fill" night 200 record --history small/ifs -d 90 2>/dev/null
is "a recorder that starts on a full disk waits for room" \
	"$(loss batch --history small/ifs --from "$(at 260)")" 27000
finish
