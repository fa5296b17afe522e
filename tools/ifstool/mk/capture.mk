# SPDX-License-Identifier: GPL-2.0-only
FUZZ_SRCS += $(wildcard capture/*.c) source/kernel_parse.c
