// SPDX-License-Identifier: GPL-2.0-only
#include "capture/capture.h"

#include <dirent.h>
#include <fnmatch.h>

#include "capture/rows.h"

bool run_files_is_run(const char *name)
{
	static const char *const patterns[] = { "*.csv", "*.csv.gz", "*.jsonl",
						"*.jsonl.gz" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, FNM_CASEFOLD))
			return true;
	return false;
}

bool run_files_holds_run(const char *path)
{
	struct phrase head = file_head(path);

	return text_after(head.s, CAPTURE_HEADER) ||
	       text_after(head.s, "{\"type\":\"meta\"");
}

static int is_run(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && run_files_is_run(entry->d_name);
}

static int add_path(struct run_files *files, const char *path)
{
	if (array_push(files->path, files->len, files->cap, strdup(path)))
		return -ENOMEM;
	return files->path[files->len - 1] ? 0 : -ENOMEM;
}

int run_files_list(struct run_files *files, const char *path,
		   struct reason *why)
{
	struct dirent **entries = NULL;
	int nr = strcmp(path, "-") ?
			 scandir(path, &entries, is_run, versionsort) :
			 -1;
	int err = 0;

	*files = (struct run_files){ 0 };
	if (nr < 0 && (!strcmp(path, "-") || errno == ENOTDIR))
		err = add_path(files, path);
	else if (nr < 0)
		return reason_set(why, -errno, "%s: %m", path);
	else if (!nr)
		err = reason_set(
			why, -ENOENT,
			"%s: no .csv, .csv.gz or .jsonl file in this folder; name the one that holds the runs",
			path);
	else if (nr > RUN_FILES_MAX)
		err = reason_set(why, -E2BIG,
				 "%s: %d runs, and the limit is %d", path, nr,
				 RUN_FILES_MAX);
	for (int i = 0; i < nr; i++) {
		err = err   ?:
			      add_path(files,
				       path_of("%s%s%s", path,
					       strchr(path, '\0')[-1] == '/' ?
						       "" :
						       "/",
					       entries[i]->d_name)
					       .s);
		free(entries[i]);
	}
	free(entries);
	return err == -ENOMEM ?
		       reason_set(why, err, "%s: out of memory", path) :
		       err;
}

void run_files_free(struct run_files *files)
{
	for (size_t i = 0; i < files->len; i++)
		free(files->path[i]);
	free(files->path);
	*files = (struct run_files){ 0 };
}
