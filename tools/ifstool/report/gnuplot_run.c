// SPDX-License-Identifier: GPL-2.0-only
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "report/report.h"

enum gnuplot_format gnuplot_format_of(const char *path)
{
	static const char *const endings[] = {
		[GNUPLOT_SCRIPT] = ".gp",
		[GNUPLOT_SVG] = ".svg",
		[GNUPLOT_PNG] = ".png",
		[GNUPLOT_PDF] = ".pdf",
	};
	const char *dot = strrchr(path, '.');

	for (size_t i = GNUPLOT_SCRIPT; dot && i < ARRAY_SIZE(endings); i++)
		if (!strcasecmp(dot, endings[i]))
			return i;
	return GNUPLOT_NONE;
}

static int spawn_and_wait(int script, int picture, struct reason *why)
{
	static const char *const argv[] = { "gnuplot", "--default-settings",
					    "/dev/stdin", NULL };
	posix_spawn_file_actions_t actions;
	int err, status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, script, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, picture, STDOUT_FILENO);
	err = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv,
			   environ);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		return reason_set(
			why, -err,
			"cannot run gnuplot: %s; install gnuplot-nox, or write .html or .gp",
			strerror(err));
	if (waitpid(pid, &status, 0) < 0 || status)
		return reason_set(
			why, -EIO,
			"gnuplot failed; write a .gp file to see its script");
	return 0;
}

int gnuplot_run(struct buffer *content, struct reason *why)
{
	int script = memfd_create("script", MFD_CLOEXEC);
	int picture = memfd_create("picture", MFD_CLOEXEC);
	int err;

	if (script < 0 || picture < 0 ||
	    pwrite(script, content->data, content->len, 0) !=
		    (ssize_t)content->len)
		err = reason_set(why, -ENOMEM,
				 "cannot hand gnuplot its script: %s",
				 strerror(errno));
	else
		err = spawn_and_wait(script, picture, why);
	buffer_free(content);
	if (!err && file_read_fd(picture, content))
		err = reason_set(
			why, -EFBIG,
			"gnuplot's picture is too large; write .png or .html");
	if (script >= 0)
		close(script);
	if (picture >= 0)
		close(picture);
	return err;
}
