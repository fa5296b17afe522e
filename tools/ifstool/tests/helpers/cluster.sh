# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A one-node Kubernetes. Only for a guest of scripts/vm, as a kubelet changes the
# machine, and this one lets anyone in. Source exporter.sh and systemd.sh first.

NODE=node1 NODE_IP=10.9.0.1 STATE=/run/cluster
export KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/cache HELM_CACHE_HOME=$STATE/cache

# must NAME SECONDS COMMAND...: waits for what the rest of the test needs. -1 tries once.
must() {
	local end=$((SECONDS + $2))

	until "${@:3}" >"$TMP/must" 2>&1; do
		if [ $SECONDS -gt $end ]; then
			fail "$1" "$(tail -n 5 "$TMP/must" "$STATE"/*.log | cut -c1-300)"
			finish
		fi
		sleep 2
	done
	pass "$1"
	diag "at $SECONDS s"
}

# api PATH [CURL_OPTION]...: kubectl takes seconds to start.
api() {
	curl -sf --noproxy '*' --max-time 60 --cacert $STATE/tls.crt -H 'Authorization: Bearer admin' \
		"${@:2}" "https://127.0.0.1:6443$1"
}

prepare_machine() {
	local dir

	[ -d /run/vm/job ] || skip_all "a kubelet runs only in a guest of scripts/vm"
	[[ ! $TOP =~ ^/var/(lib|log|tmp)/ ]] || skip_all "the guest needs a ${BASH_REMATCH[0]} of its own; move the checkout"
	[ -z "${IFS_STOCK-}" ] || modprobe -d "$IFS_STOCK" -a crc32c_generic ext4 overlay
	mount /dev/vda /var/lib
	for dir in /var/log /var/tmp; do
		mount -t tmpfs -o mode=755 var $dir
	done
	mount --make-rshared /
	ip link add uplink type veth peer name switch
	ip address add $NODE_IP/24 dev uplink
	ip link set uplink up
	ip link set switch up
	mkdir -p $STATE/cni
}

write_credentials() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=$NODE \
		-addext "subjectAltName=IP:127.0.0.1,IP:$NODE_IP" \
		-keyout $STATE/tls.key -out $STATE/tls.crt 2>/dev/null
	echo 'admin,admin,admin,system:masters' >$STATE/tokens
	cat >"$KUBECONFIG" <<-EOF
		{"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster":
			{"server": "https://127.0.0.1:6443", "certificate-authority": "$STATE/tls.crt"}}],
		"users": [{"name": "admin", "user": {"token": "admin"}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}]}
	EOF
	chmod 600 "$KUBECONFIG"
}

write_settings() {
	cat >$STATE/containerd.toml <<-EOF
		version = 2
		disabled_plugins = ["io.containerd.internal.v1.opt"]
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "localhost/load:1"
		cni = { bin_dir = "$PACKAGES/containernetworking-plugins/usr/lib/cni", conf_dir = "$STATE/cni" }
		[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
		runtime_type = "io.containerd.runc.v2"
		options = { SystemdCgroup = $([ "$driver" = systemd ] && echo true || echo false) }
	EOF
	cat >$STATE/cni/pods.conflist <<-EOF
		{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam":
			{"type": "host-local", "subnet": "10.9.1.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
	EOF
	cat >$STATE/kubelet.yaml <<-EOF
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		cgroupDriver: $driver
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		resolvConf: ""
		makeIPTablesUtilChains: false
		volumePluginDir: $STATE/volumes
		tlsCertFile: $STATE/tls.crt
		tlsPrivateKeyFile: $STATE/tls.key
		imageGCHighThresholdPercent: 100
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
	EOF
}

# daemon PROGRAM [ARGUMENT]...: in a cgroup of its own, below $SYSTEM.
daemon() {
	if [ "$driver" = systemd ]; then
		inside systemd-run -q --unit "$1" -E "PATH=$PATH" -p Delegate=yes \
			-p "StandardOutput=file:$STATE/$1.log" "$(command -v "$1")" "${@:2}"
		return
	fi
	mkdir -p "$SYSTEM/$1"
	(cd / && echo 0 >"$SYSTEM/$1/cgroup.procs" && exec "$@") >"$STATE/$1.log" 2>&1 &
	disown
}

start_control_plane() {
	local follower=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)

	daemon etcd --data-dir $STATE/etcd --logger zap
	daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $NODE_IP \
		--token-auth-file $STATE/tokens --cert-dir $STATE --service-cluster-ip-range 10.9.2.0/24 \
		--tls-cert-file $STATE/tls.crt --tls-private-key-file $STATE/tls.key \
		--service-account-key-file $STATE/tls.crt \
		--service-account-signing-key-file $STATE/tls.key \
		--service-account-issuer test --kubelet-preferred-address-types InternalIP
	must "the API server is ready" 400 api /readyz
	daemon kube-scheduler "${follower[@]}"
	daemon kube-controller-manager "${follower[@]}" --node-monitor-grace-period 10m --controllers \
		daemonset,job,serviceaccount,garbagecollector,nodelifecycle,root-ca-cert-publisher
}

node_is_ready() {
	api /api/v1/nodes/$NODE | jq -e '(.spec.taints | length) == 0 and
		any(.status.conditions[]; .type == "Ready" and .status == "True")'
}

# boot_cluster DRIVER IMAGE...: the cgroup driver is cgroupfs or systemd.
boot_cluster() {
	local image

	driver=$1 SYSTEM=/sys/fs/cgroup/system
	PATH=$PACKAGES/containerd/usr/bin:$PACKAGES/etcd-server/usr/bin:$PATH
	prepare_machine
	write_credentials
	write_settings
	if [ "$driver" = systemd ]; then
		SYSTEM+=.slice
		boot_systemd /
		inside mount --make-rshared /
	fi
	daemon containerd --config $STATE/containerd.toml
	start_control_plane
	for image in "${@:2}"; do
		must "containerd takes ${image##*/}" 120 ctr -n k8s.io images import "$image"
	done
	daemon kubelet --config $STATE/kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip $NODE_IP \
		--hostname-override $NODE
	must "the node is ready" 400 node_is_ready
}

# Leaves CPU 1 to the pods.
confine_system() {
	taskset -pc 0 $$ >/dev/null
	if [ "$driver" = systemd ]; then
		inside systemctl set-property --runtime system.slice AllowedCPUs=0
	else
		echo 0 >"$SYSTEM/cpuset.cpus"
	fi
}
