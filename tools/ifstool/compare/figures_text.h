/* SPDX-License-Identifier: GPL-2.0-only */
/* A comparison's numbers as every output spells them. Unknown is "-". */
#ifndef COMPARE_FIGURES_TEXT_H
#define COMPARE_FIGURES_TEXT_H

#include "compare/change.h"
#include "util/text.h"

/* Three significant digits: "0.5", "812", "12.3k". */
struct short_text text_count(double count);
/* "0", "8.10 ms" */
struct short_text text_time(double ns);
/* Of ns per second: "8.10 ms/s". */
struct short_text text_rate(double ns);
/* "71%", "<1%" */
struct short_text text_share(double share);
/* "30.0 s", "12.5 min", "10.0 h" */
struct short_text text_duration(uint64_t ns);

/* "8.10 ms/s", "<=1.28 us". A gauge comes without its unit. */
struct short_text text_figure(const struct change *change, int side,
			      enum basis basis);
/* "-64%", "+3.1%", "12.5x"; "new" for a rise from nothing. */
struct short_text text_ratio(double ratio);
/* "-70% to -58%" */
struct short_text text_interval(struct interval interval);

/* Does less of it mean less noise? Not so for sleep, or for CPU use. */
bool text_less_is_better(const struct change *change);

#endif
