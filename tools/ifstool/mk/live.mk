# SPDX-License-Identifier: GPL-2.0-only
PKGS += libmicrohttpd ncursesw
FUZZ_SRCS += source/trigger.c render/exposition.c render/http.c
