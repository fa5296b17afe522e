#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The image, the chart and the plugin, on a real cluster in a guest.
#
#   kubernetes.sh [KERNEL/DRIVER]...    stock or patched, and cgroupfs or systemd

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/conda.sh
. "$TESTS_DIR/helpers/conda.sh"
# shellcheck source=tools/ifstool/tests/helpers/exporter.sh
. "$TESTS_DIR/helpers/exporter.sh"
# shellcheck source=tools/ifstool/tests/helpers/stock.sh
. "$TESTS_DIR/helpers/stock.sh"
# shellcheck source=scripts/lib/oci.sh
. "$TOP/scripts/lib/oci.sh"

# Debian's Prometheus cannot discover pods.
need_conda "$HELM" kubernetes-{server,client}="$KUBERNETES_VERSION" prometheus=2.34.0
for package in containerd containernetworking-plugins etcd-server; do
	unpack_package $package || skip_all "cannot download the package $package"
done
mkdir "$TMP/guest" && cd "$TMP/guest" || exit

check "scripts/image builds the image" "$TOP/scripts/image"
tar -xf ifstool.oci.tar -C "$TMP"
layer=$(find "$TMP/blobs" -type f -size +1M)
between "it is under 30 MB, unpacked" "$(gzip -dc "$layer" | wc -c)" 1e6 30e6
is "and has no program but ifstool" "$(tar -tf "$layer" | grep -E '(^|/)s?bin/.')" usr/bin/ifstool

# The loads, and by default a pod's sandbox.
oci_add_program "$TMP/load" "$TOP/tools/ifstool/build/tests/workload" workload
cp /bin/busybox "$TMP/load/usr/bin"
oci_pack "$TMP/load" localhost/load:1 load.oci.tar \
	--entrypoint '["busybox", "sh", "-c", "trap exit TERM; busybox sleep 9999999 & wait"]'

[ $# -gt 0 ] || set -- stock/cgroupfs stock/systemd patched/systemd
for setup; do
	kernel=() source=kernel stock=''
	if [ "${setup%/*}" = stock ]; then
		fetch_stock "$setup" 6.12 amd64 || continue
		kernel=(--kernel "$stock") source=bpf
	fi
	rm -f "$TMP/disk" && mkfs.ext4 -q "$TMP/disk" 2G >/dev/null
	IFS_STOCK=$stock relay "$setup" "$TOP/scripts/vm" "${kernel[@]}" --memory 4096 \
		--disk "$TMP/disk" --timeout 2400 -- "$TESTS_DIR/helpers/cluster_scenes" "${setup#*/}" $source
done
finish
