/* SPDX-License-Identifier: GPL-2.0-only */
/* Strict parsers. Each returns 0, -EINVAL or -ERANGE. */
#ifndef UTIL_PARSE_H
#define UTIL_PARSE_H

#include "util/base.h"

/* Decimal digits at *@text, which is moved past them. */
int parse_u64_prefix(const char **text, uint64_t *value);

/* The whole of @text, with no spaces. */
int parse_u64(const char *text, uint64_t *value);
int parse_i64(const char *text, int64_t *value);

/* A finite decimal number: no nan, inf or hexadecimal. */
int parse_double(const char *text, double *value);

/* Seconds, or a number with ns, us, ms, s, m, min, h or d. Not negative. */
int parse_time(const char *text, uint64_t *ns);

/* Bytes, or a number with K, M, G or T (powers of 1024; B or iB may follow). */
int parse_size(const char *text, uint64_t *bytes);

#endif
