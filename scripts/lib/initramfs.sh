# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What scripts/vm hands to its guest: an initramfs, and the job to run.

# Quotes for any shell, not just bash.
quote() {
	local word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# write_job CGROUP_MODE COMMAND...: prints what guest-init.sh sources.
write_job() {
	local name words=("$TOP" "$PWD" "$CACHE" "${@:2}")

	echo "cgroup_mode=$1"
	echo "cwd=$(quote "$(pwd -P)")"
	for name in $(compgen -e | grep -E '^(IFS|HOME$|LANG$|LC_|TERM$|XDG_CACHE)'); do
		echo "export $name=$(quote "${!name}")"
		words+=("${!name}")
	done
	echo "host_path=$(quote "$PATH")"
	# The guest's /tmp hides the host's, but for what the job mentions.
	echo "from_tmp=$(quote "$(printf '%s\n' "${words[@]}" "$(pwd -P)" |
		grep -oP '(?<![\w.-])/tmp/[\w.+@-]+' | sort -u)")"
	echo "set -- $(quote "${@:2}")"
}

# Prints the path of a static busybox for ARCH, fetched without installing it.
busybox_for() (
	dir=$CACHE/busybox-$1
	if [ ! -x "$dir/bin/busybox" ]; then
		mkdir -p "$dir" && cd "$dir" || exit
		with_apt bookworm "$1" apt-get -qq download busybox-static >&2 ||
			die "cannot fetch busybox for $1"
		dpkg -x busybox-static_*.deb . && rm ./*.deb || exit
	fi
	echo "$dir/bin/busybox"
)

# copy_modules PACKAGE_DIR TO: what a stock kernel needs, numbered in order.
copy_modules() {
	local tree version modprobe file number=10

	need depmod vm
	tree=$(find "$(realpath "$1")" -path '*/lib/modules/*' -name modules.builtin -print -quit)
	[ -n "$tree" ] || die "$1 has no lib/modules"
	tree=${tree%/*}
	version=${tree##*/}
	[ -f "$tree/modules.dep" ] || depmod -b "${tree%/lib/modules/*}" "$version"
	modprobe=(modprobe -d "${tree%/lib/modules/*}" -S "$version" --show-depends -qa)
	"${modprobe[@]}" virtio_pci 9pnet_virtio 9p >"$2/list" ||
		die "$1 lacks 9p or virtio; use a linux-image that is not a cloud one"
	# Only some jobs and machines need these.
	"${modprobe[@]}" virtio_blk virtio_mmio veth >>"$2/list" || true
	while read -r file; do
		number=$((number + 1))
		xz -dcf "$file" >"$2/$number.ko"
	done < <(awk '$1 == "insmod" && !seen[$2]++ { print $2 }' "$2/list")
}

# make_initramfs WORK ARCH STOCK_DIR: leaves WORK/initramfs.
make_initramfs() {
	local root=$1/root busybox=/bin/busybox

	need busybox vm
	[ "$2" = amd64 ] || busybox=$(busybox_for "$2") || exit
	mkdir -p "$root"/{bin,modules,host}
	cp "$busybox" "$root/bin/busybox"
	cp "$TOP/scripts/lib/guest-init.sh" "$root/init"
	chmod +x "$root/init"
	[ -z "$3" ] || copy_modules "$3" "$root/modules"
	(cd "$root" && find . | cpio --quiet -o -H newc) >"$1/initramfs"
}
