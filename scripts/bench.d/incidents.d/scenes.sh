# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154,SC2016 # see programs.sh; by_hand is run later
# A scene starts its $victim and says what is wrong with it: "expect VERDICT CULPRIT
# COMMAND..." The command starts the trouble. Where the advice is no file to write,
# $by_hand is "WORDS => COMMAND".

INCIDENTS=(one_hog deep_tenant compile_job unpinned heavy_hog idle_class least_weight
	ci_churn many_cgroups sidecar deep_sidecar own_limit pod_limit limit_and_hog
	client_and_hog niced_threads realtime_hog deadline_budget packet_flood shared_folder
	smaps_reader too_many_jobs)
CONTROLS=(nginx_alone redis_steered only_its_client roomy_limit niced_only)

expect() {
	verdict=$1 culprit=$2 trouble=("${@:3}")
}

# The decoy uses more CPU time than any culprit, and gives way to everybody.
set_scene() {
	kind=incident victim=web clients=8 client_cpu=1 by_hand='' family=cpu settling_s=0.001
	figure_s=1 rounds=3
	[[ " ${CONTROLS[*]} ${STALL_CONTROLS[*]} " != *" $scene "* ]] || kind=control
	[[ " ${STALLS[*]} ${STALL_CONTROLS[*]} " != *" $scene "* ]] || set_stall_scene
	nest client
	hogs decoy 1 1 chrt --idle 0
	echo 1 >"$CPU_MOUNT/$STAGE/decoy/cpu.idle"
	"scene_$scene"
}

clear_scene() {
	halt .
	steer nowhere
	eval "${undo-}"
	undo=''
	find "${MOUNTS[@]/%//$STAGE}" -mindepth 1 -depth -type d -delete
}

scene_one_hog() {
	serve_redis 0
	expect neighbour hog hogs hog 0 1
}

scene_deep_tenant() {
	victim=shop/front/web
	serve_nginx 0
	expect neighbour batch/team/etl hogs batch/team/etl 0 4
}

scene_compile_job() {
	victim=db
	serve_postgres 0
	builders() {
		launch build 0 repeat compile
		launch build 0 repeat compile
		launch build 0 repeat compile
	}
	expect neighbour build builders
}

scene_unpinned() {
	victim=apps/build
	serve_compiler any 2
	expect neighbour miner hogs miner any 6
}

scene_heavy_hog() {
	victim=prod/db clients=2
	serve_postgres 0
	nest prod/report
	weight prod/report 400
	expect neighbour prod/report hogs prod/report 0 2
}

scene_idle_class() {
	serve_redis 0
	echo 1 >"$CPU_MOUNT/$STAGE/$victim/cpu.idle"
	expect neighbour hog hogs hog 0 1
}

scene_least_weight() {
	serve_nginx 0
	nest video/encode
	weight "$victim" 1
	weight video 10000
	expect neighbour video/encode hogs video/encode 0 2
}

# The bystander takes more than any one job.
scene_ci_churn() {
	serve_redis 0
	nest ci/runner
	runner() {
		bursts bystander 0 50000 2000
		launch ci/runner 0 run_jobs ci $((EMULATED ? 200 : 40))
		launch ci/runner 0 run_jobs ci $((EMULATED ? 300 : 60))
	}
	expect neighbour ci runner
}

scene_many_cgroups() {
	serve_nginx 0
	tenant() {
		local i

		bursts bystander 0 30000 2000
		for i in {1..40}; do
			hogs "tenant/functions/f$i" 0 1
		done
	}
	expect neighbour tenant/functions tenant
}

scene_sidecar() {
	victim=pod/db
	serve_postgres 0 1000
	quota pod 50000 100000
	expect shared-quota pod/sidecar hogs pod/sidecar 1 1
}

scene_deep_sidecar() {
	victim=team/pod/app/db
	serve_postgres 0 2000
	quota team/pod 40000 50000
	expect shared-quota team/pod/agents/logs hogs team/pod/agents/logs 1 3
}

scene_own_limit() {
	serve_redis 0
	expect own-quota - quota "$victim" 20000 100000
}

scene_pod_limit() {
	victim=pod/build
	serve_compiler 0
	bursts pod/sidecar 1 100000 500
	expect own-quota - quota pod 7500 25000
}

scene_limit_and_hog() {
	serve_compiler 0
	both() {
		quota "$victim" 25000 100000
		hogs hog 0 1
	}
	expect 'own-quota\+neighbour' - both
}

# The hog takes less than the client does.
scene_client_and_hog() {
	victim=db client_cpu=0 clients=4
	serve_postgres 0
	nest hog
	weight hog 50
	expect neighbour hog hogs hog 0 1
}

# Its niced threads lose far more, on the other CPU and to somebody else.
scene_niced_threads() {
	serve_compiler 0
	hogs "$victim" 1 6 nice -n 19
	hogs backup 1 1
	expect neighbour hog hogs hog 0 1
}

scene_realtime_hog() {
	serve_nginx 0
	# On cgroup v1 only the root may have real-time threads.
	audio() {
		nest audio
		chrt --fifo 1 taskset -c "${CPUS[0]}" "$WORKLOAD" -g "$V2/$STAGE/audio" \
			nap "$FOREVER" 4000 6000 &
		hog=$!
		disown
	}
	demote() {
		chrt --other --pid 0 "$hog"
		echo "$hog" >"$CPU_MOUNT/$STAGE/audio/cgroup.procs"
	}
	by_hand='chrt --other => demote'
	expect neighbour audio audio
}

budget() {
	chrt --deadline --sched-runtime "$1" --sched-period 20000000 --pid 0 "$server"
}

scene_deadline_budget() {
	serve_redis any
	by_hand='--sched-runtime => budget 18000000'
	expect own-quota - budget 3000000
}

scene_packet_flood() {
	serve_compiler 0
	steer 0
	by_hand='rps_cpus => steer nowhere'
	expect interrupts scanner flood scanner 1
}

scene_shared_folder() {
	serve_tar 0
	by_hand='Keep it away => halt indexer'
	expect locks indexer launch indexer 1 python3 -c 'import os, sys
while True:
    os.listdir(sys.argv[1])' "$TMP/spool"
}

scene_smaps_reader() {
	serve_python 0
	by_hand='Keep it away => halt monitor'
	expect locks monitor launch monitor 1 repeat grep -c Pss "/proc/$server/"{smaps,smaps_rollup}{,,,,,}
}

scene_too_many_jobs() {
	serve_compiler 0
	expect own-threads - serve_compiler 0 5
}

scene_nginx_alone() {
	clients=32
	serve_nginx 0
	expect quiet - :
}

# Its packets are handled on its CPU, as those from a network card may be.
scene_redis_steered() {
	serve_redis 0
	steer 0
	expect quiet - :
}

scene_only_its_client() {
	victim=db client_cpu=0 clients=4
	serve_postgres 0
	expect own-callers client :
}

scene_roomy_limit() {
	victim=pod/db clients=1
	serve_postgres 0 1000
	bursts pod/sidecar 1 50000 1000
	expect quiet - quota pod 150000 100000
}

scene_niced_only() {
	serve_redis 0
	expect quiet - hogs "$victim" 1 3 nice -n 19
}
