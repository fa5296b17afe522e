// SPDX-License-Identifier: GPL-2.0-only
#include "util/child.h"

#include <sys/socket.h>
#include <sys/wait.h>

static _Noreturn void wait_and_execute(int gate, char **argv,
				       const sigset_t *mask)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int err;
	char go;

	dup2(null, STDIN_FILENO);
	if (read(gate, &go, 1) != 1)
		_exit(127);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], argv);
	err = errno;
	send(gate, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(127);
}

int child_start(struct child *child, char **argv, const sigset_t *mask)
{
	int fds[2], ret;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds))
		return -errno;
	pid = fork();
	if (!pid) {
		close(fds[0]);
		wait_and_execute(fds[1], argv, mask);
	}
	ret = pid < 0 ? -errno : 0;
	close(fds[1]);
	if (ret)
		close(fds[0]);
	else
		*child = (struct child){ pid, fds[0] };
	return ret;
}

/* A successful exec closes the other end, and so sends nothing. */
int child_release(struct child *child)
{
	int err = 0;

	if (send(child->gate, "", 1, MSG_NOSIGNAL) < 0 ||
	    recv(child->gate, &err, sizeof(err), MSG_WAITALL) < 0)
		err = errno;
	close(child->gate);
	child->gate = -1;
	return -err;
}

bool child_ended(struct child *child, int *status)
{
	int raw;

	if (waitpid(child->pid, &raw, WNOHANG) != child->pid)
		return false;
	*status = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
	child->pid = 0;
	return true;
}

void child_stop(struct child *child)
{
	if (!child->pid)
		return;
	if (child->gate >= 0)
		close(child->gate);
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
	child->pid = 0;
}
