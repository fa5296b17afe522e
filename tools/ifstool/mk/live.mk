# SPDX-License-Identifier: GPL-2.0-only
PKGS += libmicrohttpd ncursesw
FUZZ_SRCS += source/trigger.c render/http.c
