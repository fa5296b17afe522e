/* SPDX-License-Identifier: GPL-2.0-only */
/* Triggers as users write them. */
#ifndef SOURCE_TRIGGER_H
#define SOURCE_TRIGGER_H

#include "source/source.h"
#include "util/options.h"

#define TRIGGER_MIN_WINDOW_NS (100 * NSEC_PER_MSEC)
#define TRIGGER_MAX_WINDOW_NS (10 * NSEC_PER_SEC)

/*
 * "rundelay>5ms" is one event; "rundelay>200ms/1s" is a total within a window.
 * Spaces and letter case do not matter. A threshold with no unit is seconds,
 * with a warning. Returns 0 or -EINVAL.
 */
int trigger_parse(const char *text, struct trigger_spec *spec,
		  struct reason *why);

/* opt_time() for a threshold: with that warning. */
opt_parser opt_threshold;

#endif
