/* SPDX-License-Identifier: GPL-2.0-only */
/* The processes that a command line names. */
#ifndef INTP_PROCESS_LIST_H
#define INTP_PROCESS_LIST_H

#include "intp/subject.h"
#include "util/msg.h"

#define PROCESS_LIST_MAX 32768

/* Appends the ids in @text, which commas or white space separate. */
int process_list_parse(struct tids *pids, const char *text, struct reason *why);

/* Appends each process with this command name, except the caller. */
int process_list_find(struct tids *pids, const char *comm, struct reason *why);

#endif
