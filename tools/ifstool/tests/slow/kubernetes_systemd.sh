#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A cluster on Debian's kernel, with the systemd cgroup driver.
exec "$(dirname "$0")/../helpers/kubernetes" stock systemd
