# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Programs that Debian lacks, from conda-forge into the cache.

HELM=kubernetes-helm=3.15.1
KUBERNETES_VERSION=1.34.3
KUBERNETES=$TOP/tools/ifstool/contrib/kubernetes
export HELM KUBERNETES_VERSION KUBERNETES

# need_conda NAME=VERSION...: puts their programs on the PATH, or skips the test.
need_conda() {
	local package dir

	for package; do
		dir=${XDG_CACHE_HOME:-$HOME/.cache}/ifs/conda/${package/=/-}
		PATH=$dir/bin:$PATH
		[ ! -f "$dir/whole" ] || continue
		command -v micromamba >/dev/null ||
			skip_all "${package%=*} comes from conda-forge, and micromamba is not installed"
		rm -rf "$dir"
		micromamba create -q -y -p "$dir" --override-channels -c conda-forge "$package" \
			>"$TMP/conda.log" 2>&1 || skip_all "cannot fetch $package: $(tail -n 1 "$TMP/conda.log")"
		touch "$dir/whole"
	done
}
