# SPDX-License-Identifier: GPL-2.0-only
apiVersion: v2
name: ifs
description: How much time is taken from each pod, and by whom
version: 1.0.0
appVersion: 1.0.0
