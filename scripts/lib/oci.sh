# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Container images from this machine's own files, with no base image.

# oci_copy ROOT PATH...: to the same places under ROOT.
oci_copy() {
	mkdir -p "$1" && cp -rL --parents -t "$1" "${@:2}"
}

oci_libraries() {
	ldd "$1" | grep -o '/[^ ]*'
}

# oci_add_program ROOT FILE NAME
oci_add_program() {
	local libraries

	mapfile -t libraries < <(oci_libraries "$2")
	install -D -s "$2" "$1/usr/bin/$3" && oci_copy "$1" "${libraries[@]}"
}

# oci_pack ROOT NAME FILE [OPTION]...: those of "buildah config". It works beside
# ROOT, and leaves the user's own store of images alone.
oci_pack() (
	buildah=(buildah --root "$1.store" --runroot "$1.run" --storage-driver vfs)
	container=$("${buildah[@]}" from scratch) || exit
	chmod -R a+rX,go-w "$1" &&
		"${buildah[@]}" add -q "$container" "$1" / &&
		"${buildah[@]}" config --env PATH=/usr/bin "${@:4}" "$container" &&
		"${buildah[@]}" commit -q --rm --timestamp 0 --disable-compression=false "$container" \
			"oci-archive:$1.tar:$2" >/dev/null && mv -- "$1.tar" "$3"
)
