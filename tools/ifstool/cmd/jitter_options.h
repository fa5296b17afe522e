/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the three probes' commands share. Options are first kept as text, so
 * that a repeat is refused and an option that was given is told from a default.
 */
#ifndef CMD_JITTER_OPTIONS_H
#define CMD_JITTER_OPTIONS_H

#include "cmd/command.h"
#include "jitter/run.h"

struct jitter_args {
	const char *cpu, *interval, *duration, *samples, *threshold;
	const char *raw, *json, *version, *build_info, *record_command;
	const char *batch, *allow_unstable;
};

/* Stores the text, or "" for a flag, in a const char *. */
opt_parser opt_once;

/* In a table for the structure ARGS_TYPE. */
#define JITTER_OPT(letter, name, arg, field, help)                            \
	{                                                                     \
		letter, name, arg, opt_once, offsetof(ARGS_TYPE, field), help \
	}

/* Both are for a struct jitter_args; the second, of cpujitter and memjitter, includes the first. */
extern const struct opt jitter_common_options[];
extern const struct opt jitter_counter_options[];

/* Each leaves *@value alone if @text is NULL, and words a failure in the run. */
int jitter_arg_u64(struct jitter_run *run, const char *option, const char *text,
		   uint64_t min, uint64_t max, uint64_t *value);
/* @choices ends with NULL; *@value becomes an index. */
int jitter_arg_choice(struct jitter_run *run, const char *option,
		      const char *text, const char *const *choices, int *value);
int jitter_arg_batch(struct jitter_run *run, const struct jitter_args *args,
		     size_t *batch);

struct jitter_command {
	enum jitter_tool tool;
	/* Checks the probe's own options, and sets the run's metrics and settings. */
	int (*configure)(struct jitter_run *run, void *args);
	int (*measure)(struct jitter_run *run, void *args);
};

/* @args starts the command's own structure. Returns the exit status. */
int jitter_command_run(const struct jitter_command *command,
		       struct jitter_args *args);

#endif
