// SPDX-License-Identifier: GPL-2.0-only
#include "capture/capture.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/rows.h"
#include "util/file.h"
#include "util/text.h"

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

static int list_one(struct run_files *files, const char *path)
{
	files->path = malloc(sizeof(char *));
	if (!files->path)
		return -ENOMEM;
	files->path[files->len++] = strdup(path);
	return files->path[0] ? 0 : -ENOMEM;
}

static int list_entries(struct run_files *files, const char *dir,
			struct dirent **entries, int nr)
{
	const char *slash = dir[strlen(dir) - 1] == '/' ? "" : "/";

	files->path = calloc(nr, sizeof(char *));
	if (!files->path)
		return -ENOMEM;
	for (; files->len < (size_t)nr; files->len++)
		if (asprintf(&files->path[files->len], "%s%s%s", dir, slash,
			     entries[files->len]->d_name) < 0)
			return -ENOMEM;
	return 0;
}

int run_files_list(struct run_files *files, const char *path,
		   struct reason *why)
{
	struct dirent **entries = NULL;
	int nr = strcmp(path, "-") ?
			 scandir(path, &entries, is_run, versionsort) :
			 -1;
	int err;

	*files = (struct run_files){ 0 };
	if (nr < 0 && (!strcmp(path, "-") || errno == ENOTDIR))
		err = list_one(files, path);
	else if (nr < 0)
		return reason_set(why, -errno, "%s: %s", path, strerror(errno));
	else if (!nr)
		err = reason_set(
			why, -ENOENT,
			"%s: no .csv, .csv.gz or .jsonl file in this folder; name the one that holds the runs",
			path);
	else if (nr > RUN_FILES_MAX)
		err = reason_set(why, -E2BIG,
				 "%s: %d runs, and the limit is %d", path, nr,
				 RUN_FILES_MAX);
	else
		err = list_entries(files, path, entries, nr);
	for (int i = 0; i < nr; i++)
		free(entries[i]);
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
