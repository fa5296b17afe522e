# SPDX-License-Identifier: GPL-2.0-only
PKGS += libcgroup
FUZZ_SRCS += source/cgroup_path.c source/cpu_stat.c
FUZZ_SRCS += source/container.c source/host.c source/target.c source/target_walk.c
