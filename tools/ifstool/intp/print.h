/* SPDX-License-Identifier: GPL-2.0-only */
/* The seven metrics in intp's formats. Each takes METRIC_NR values. */
#ifndef INTP_PRINT_H
#define INTP_PRINT_H

#include <stdio.h>

#include "model/metric.h"
#include "util/file.h"

/* The banner and the names that precede TSV rows. */
void intp_print_header(const struct metric_value *values, FILE *out);

/* Rows of whole percentages. @missing stands for an unknown one; NULL: default. */
void intp_print_tsv(const struct metric_value *values, const char *missing,
		    FILE *out);
void intp_print_meyer(const struct metric_value *values, const char *missing,
		      FILE *out);

/* One line. @seconds is since the start. Returns 0 or -errno. */
int intp_print_json(const struct metric_value *values, double seconds,
		    FILE *out);

/* One whole exposition, for the caller to free. Returns 0 or -ENOMEM. */
int intp_write_prometheus(const struct metric_value *values,
			  struct buffer *text);

/* For people: each metric with its backend, scope and note. */
int intp_print_table(const struct metric_value *values, FILE *out);

#endif
