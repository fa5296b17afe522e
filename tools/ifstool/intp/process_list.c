// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>

#include "intp/backend.h"
#include "util/parse.h"

#define SEPARATORS ", \t\r\n"
#define COMM_LEN 15 /* the kernel keeps no more of a name */

static int add(struct tids *pids, uint64_t pid, struct reason *why)
{
	if (pids->nr >= PROCESS_LIST_MAX)
		return reason_set(
			why, -E2BIG,
			"more than %d processes; name their cgroup with -G",
			PROCESS_LIST_MAX);
	return tids_add(pids, (pid_t)pid) ? no_memory(why) : 0;
}

int process_list_parse(struct tids *pids, const char *text, struct reason *why)
{
	int err = 0;

	while (!err && *(text += strspn(text, SEPARATORS))) {
		const char *word = text;
		int len = (int)strcspn(word, SEPARATORS);
		uint64_t pid;

		if (parse_u64_prefix(&text, &pid) || text != word + len ||
		    !pid || pid > INT32_MAX)
			return reason_set(why, -EINVAL,
					  "'%.*s' is not a process id", len,
					  word);
		err = add(pids, pid, why);
	}
	return err;
}

int process_list_find(struct tids *pids, const char *comm, struct reason *why)
{
	DIR *dir = opendir(sysroot_path("/proc").s);
	size_t before = pids->nr, len = strnlen(comm, COMM_LEN);
	const struct dirent *entry;
	DEFINE_BUFFER(buf);
	uint64_t pid;
	int err = 0;

	if (!dir)
		return reason_set(why, -errno, "cannot list %s/proc: %m",
				  sysroot());
	while (!err && (entry = readdir(dir)))
		if (!parse_u64(entry->d_name, &pid) && (pid_t)pid != getpid() &&
		    !file_read(sysroot_path("/proc/%s/comm", entry->d_name).s,
			       &buf) &&
		    buf.len == len + 1 && !memcmp(buf.data, comm, len))
			err = add(pids, pid, why);
	closedir(dir);
	if (!err && pids->nr == before)
		return reason_set(
			why, -ESRCH,
			"no process is named '%s'; see 'ps -eo pid,comm'",
			comm);
	return err;
}
