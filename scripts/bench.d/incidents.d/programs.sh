# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # the parts of the scoreboard share variables
# The victims, the clients that measure them, and the troublemakers. A CPU is 0, 1
# or "any", as in stage.sh.

PG_BIN=$PACKAGES/postgresql-15/usr/lib/postgresql/15/bin
PG_TEMPLATE=$PACKAGES/pgbench-template
# PostgreSQL refuses to be root.
AS_USER=(unshare --map-user=1000 --map-group=1000)
COMPILE=(gcc -O1 -S -o /dev/null -x c -)
FOREVER=100000000

fetch_programs() {
	local data=$TMP/template name

	for name in nginx postgresql-15 prometheus; do
		unpack_package $name || { cat "$TMP/apt.log" >&2 && return 1; }
	done
	[ ! -d "$PG_TEMPLATE" ] || return 0
	"${AS_USER[@]}" "$PG_BIN/initdb" -U bench -A trust --no-locale "$data" >/dev/null &&
		"${AS_USER[@]}" "$PG_BIN/pg_ctl" -s -D "$data" -l /dev/null \
			-o "-h '' -k $TMP" start || return
	"$PG_BIN/pgbench" -iq -h "$TMP" -U bench postgres 2>/dev/null
	"${AS_USER[@]}" "$PG_BIN/pg_ctl" -s -D "$data" stop && mv "$data" "$PG_TEMPLATE"
}

# within_group CGROUP CPU COMMAND...: replaces the calling subshell.
within_group() {
	local list=${CPUS[0]},${CPUS[1]}

	[ "$2" = any ] || list=${CPUS[$2]}
	taskset -pc "$list" $BASHPID >/dev/null
	move_into "$1"
	! declare -F "$3" >/dev/null || { "${@:3}" && exit; }
	exec "${@:3}"
}

# nest CGROUP: makes it, with the cpu controller all the way down.
nest() {
	local part path=$V2/$STAGE

	groups "$1"
	[ "$family" != stalls ] || tenants "$1"
	for part in ${1//\// }; do
		[ -n "$V1" ] || echo +cpu >"$path/cgroup.subtree_control"
		path+=/$part
	done
}

# launch CGROUP CPU COMMAND...: until the scene is cleared. Sets $launched.
launch() {
	nest "$1"
	(within_group "$@") >/dev/null 2>>"$TMP/programs.log" &
	launched=$!
	disown
}

is_empty() {
	grep -q 'populated 0' "$V2/$STAGE/$1/cgroup.events"
}

# halt CGROUP: ends all that was launched in and below it.
halt() {
	echo 1 >"$V2/$STAGE/$1/cgroup.kill"
	wait_for 60 is_empty "$1"
}

# On the port of redis, or that of nginx.
listens() {
	grep -qE ':(18EB|1F90) [0-9:]* 0A ' /proc/net/tcp
}

# Emulated ticks alone take a busy program over the 5% from which a cause counts.
is_paced() {
	[[ $EMULATED && $kind = control ]]
}

# Each of these starts $victim on a CPU, and defines its client: "client SECONDS"
# prints the figure in $unit. In an incident the requests are heavy, so that the
# client leaves its CPU to the decoy. In a control they are mostly network work.

serve_redis() {
	launch "$victim" "$1" "$(redis_server)" --save '' --bind 127.0.0.1
	server=$launched unit=requests/s
	wait_for 120 listens
	client() {
		local request=(eval 'for i = 1, 20000 do end' 0)

		[ "$kind" = incident ] || request=(get key)
		! is_paced || exec redis-cli -r -1 -i 0.01 "${request[@]}"
		timeout --foreground "$1" redis-benchmark -q -c "$clients" -n "$FOREVER" "${request[@]}" 2>&1 |
			awk -v RS='\r' -F'overall: ' '$2 { rate = $2 } END { printf "%d", rate }'
	}
}

serve_nginx() {
	cat >"$TMP/nginx.conf" <<-EOT
		daemon off; user root; pid $TMP/nginx.pid; worker_processes ${2:-1};
		events {}
		http {
			access_log off; keepalive_requests $FOREVER;
			$(printf "%s_temp_path $TMP; " client_body proxy fastcgi uwsgi scgi)
			gzip on; gzip_types *;
			server {
				listen 127.0.0.1:8080;
				location /control { return 200 ok; }
				location /incident { alias $TOP/README.md; }
			}
		}
	EOT
	echo 'function delay() return 20 end' >"$TMP/pace.lua"
	launch "$victim" "$1" "$PACKAGES/nginx/usr/sbin/nginx" -e stderr -c "$TMP/nginx.conf"
	unit=requests/s
	wait_for 120 listens
	client() {
		local pace=()

		! is_paced || pace=(-c2 -s "$TMP/pace.lua")
		wrk -t1 -c "$clients" -d "$1" -H 'Accept-Encoding: gzip' "${pace[@]}" \
			"http://127.0.0.1:8080/$kind" |
			awk '/^Requests.sec/ { rate = $2 } END { printf "%d", rate }'
	}
}

# start_postgres CPU FOLDER OPTION...
start_postgres() {
	rm -rf "$2"
	cp -a "$PG_TEMPLATE" "$2"
	sync -f "$2"
	launch "$victim" "$1" "${AS_USER[@]}" "$PG_BIN/postgres" -D "$2" -h 127.0.0.1 \
		-k "$TMP" -c autovacuum=off -c dynamic_shared_memory_type=mmap "${@:3}"
	wait_for 120 grep -qs ^ready "$2/postmaster.pid"
}

# With a RATE, the figure is the p99 of requests that come at that rate. It is the
# median of each second's, or one stall of the machine itself would set it.
serve_postgres() {
	start_postgres "$1" "$TMP/pg" -c fsync=off
	rate=${2-} unit=transactions/s
	# An emulated query takes tens of times the CPU, and must not outspend a sidecar.
	[ -z "$rate" ] || unit="p99 us" figure_s=3 rate=$((EMULATED ? rate / 40 : rate))
	client() {
		local run=("$PG_BIN/pgbench" -nS -h 127.0.0.1 -U bench -c "$clients" -T "$1" postgres)

		if [ -z "$rate" ]; then
			"${run[@]}" | awk '/^tps/ { printf "%d", $3 }'
			return
		fi
		rm -f "$TMP"/latency.*
		"${run[@]}" -R "$rate" -l --log-prefix "$TMP/latency" >/dev/null
		awk -v rate="$rate" '{ print int((NR - 1) / rate), $3 }' "$TMP"/latency.* |
			sort -k2n | awk -v rate="$rate" '++n[$1] == int(rate * 0.99) { print $2 }' |
			awk '{ us[NR] = $1 } END { print us[int(NR / 2) + 1] }'
	}
}

# count_rounds COMMAND...: the victim repeats it, and adds a byte to a file each time.
count_rounds() {
	while "$@"; do
		printf . >>"$TMP/rounds"
	done
}

counting_client() {
	unit=$1
	: >"$TMP/rounds"
	client() {
		local before

		before=$(stat -c %s "$TMP/rounds")
		pause "$1"
		echo $((($(stat -c %s "$TMP/rounds") - before) * 60 / $1))
	}
}

compile() {
	"${COMPILE[@]}" <<<$'#include <stdio.h>\nint main(int n) { while (n--) printf("%d", n); }'
}

# serve_compiler CPU [JOBS]
serve_compiler() {
	local i

	counting_client files/min
	for ((i = 0; i < ${2:-1}; i++)); do
		launch "$victim" "$1" count_rounds compile
	done
}

# It unpacks an archive into a large folder, again and again.
serve_tar() {
	mkdir -p "$TMP/spool"
	(cd "$TMP/spool" && seq $((EMULATED ? 2000 : 20000)) | xargs touch &&
		seq 200 | xargs tar -cf ../small.tar)
	counting_client archives/min
	launch "$victim" "$1" count_rounds tar -xf "$TMP/small.tar" -C "$TMP/spool"
}

# It has a large heap, and maps memory for each request.
serve_python() {
	counting_client batches/min
	launch "$victim" "$1" python3 -c 'import mmap, sys
heap = b"x" * (256 << 20)
while True:
    for _ in range(200):
        mmap.mmap(-1, 4096).close()
    with open(sys.argv[1], "a") as rounds:
        rounds.write(".")' "$TMP/rounds"
	server=$launched
	wait_for 120 test -s "$TMP/rounds"
}

measure() {
	(within_group client "$client_cpu" client "$figure_s") 2>>"$TMP/programs.log"
}

load_start() {
	launch client "$client_cpu" client 3000
	pause $((EMULATED ? 5 : 0)).3
}

load_stop() {
	halt client
}

# hogs CGROUP CPU COUNT [PREFIX]...
hogs() {
	local i

	for ((i = 0; i < $3; i++)); do
		launch "$1" "$2" "${@:4}" "$WORKLOAD" spin "$FOREVER"
	done
}

# bursts CGROUP CPU SLEEP_US BUSY_US
bursts() {
	launch "$1" "$2" "$WORKLOAD" nap "$FOREVER" "$3" "$4"
}

repeat() {
	while "$@"; do :; done
}

# run_jobs PARENT MS: one after the other, each in a cgroup that is new.
run_jobs() {
	local job=$((BASHPID * 100000)) dirs enter

	while dirs=("${MOUNTS[@]/%//$STAGE/$1/job$((job++))}") && mkdir "${dirs[@]}"; do
		enter=("${dirs[@]/#/-g}")
		"$WORKLOAD" "${enter[@]}" spin "$2"
		rmdir "${dirs[@]}"
	done
}

# steer CPU: has this namespace's loopback packets handled there; or "nowhere".
steer() {
	local mask=0

	[ "$1" = nowhere ] || printf -v mask %x $((1 << CPUS[$1]))
	mkdir -p "$TMP/sys"
	mount -t sysfs sysfs "$TMP/sys"
	echo "$mask" >"$TMP/sys/class/net/lo/queues/rx-0/rps_cpus"
	umount "$TMP/sys"
}

# flood CGROUP CPU: datagrams for a port at which nobody listens.
flood() {
	launch "$1" "$2" python3 -c 'import socket
sock = socket.socket(type=socket.SOCK_DGRAM)
while True:
    sock.sendto(b"x", ("127.0.0.1", 9))'
	pause $((EMULATED ? 5 : 0)).2
}
