# SPDX-License-Identifier: GPL-2.0-only
PKGS += nettle
STATIC_PKGS += nettle
