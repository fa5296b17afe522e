// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <sys/wait.h>

#include "util/child.h"

/* In a session of its own, out of reach of what is sent to the caller's group. */
static void await_parent(int lifeline)
{
	sigset_t all;
	char byte;

	setsid();
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
}

int janitor_start(struct janitor *janitor, int (*clean)(void *arg), void *arg)
{
	int ends[2], err;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	pid = fork();
	err = pid < 0 ? -errno : 0;
	if (!pid) {
		await_parent(ends[0]);
		_exit(-clean(arg));
	}
	close(ends[0]);
	if (err)
		close(ends[1]);
	else
		*janitor = (struct janitor){ pid, ends[1] };
	return err;
}

int janitor_finish(struct janitor *janitor)
{
	pid_t pid = janitor->pid;
	int status;

	if (!pid)
		return -ECHILD;
	janitor->pid = 0;
	close(janitor->lifeline);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ||
	    !WIFEXITED(status))
		return -ECHILD;
	return -WEXITSTATUS(status);
}
