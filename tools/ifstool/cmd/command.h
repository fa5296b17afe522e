/* SPDX-License-Identifier: GPL-2.0-only */
/* What a command gives to main.c. */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include "util/options.h"
#include "util/text.h"

#define feed_status(feed) ((feed)->partial ? STATUS_PARTIAL : STATUS_DONE)

struct command {
	const char *name;
	const char *summary; /* one line, for the list of commands */
	const char *usage; /* what follows the name: "[OPTION]... CSV" */
	const char *details; /* printed as is after the options: examples */
	const struct opt *options;
	const void *defaults; /* copied, then changed by the options; or NULL */
	size_t config_size;
	bool operands; /* else main.c refuses any */
	bool in_order; /* options end at the first operand */
	bool standalone; /* also runs through a link with its name */
	/*
	 * @argv holds only the operands. Returns an enum status, or -errno,
	 * which main.c words unless @why has been filled.
	 */
	int (*run)(void *config, int argc, char **argv, struct reason *why);
	struct command *next;
};

void command_register(struct command *command);

#define COMMAND(command)                                   \
	static void __constructor register_##command(void) \
	{                                                  \
		command_register(&(command));              \
	}

#endif
