#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A cluster on the patched kernel, with the systemd cgroup driver.
exec "$(dirname "$0")/../helpers/kubernetes" patched systemd
