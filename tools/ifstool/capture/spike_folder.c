// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "capture/capture.h"

/* A leading dot marks a capture that is being written, or that a crash left. */
#define PATTERN "?(.)spike-+([0-9])T+([0-9]).+([0-9])Z-*.csv?(.gz)"
#define SLUG_LEN 48

int spike_folder_open(const struct spike_folder *folder, struct reason *why)
{
	if ((mkdir(folder->dir, 0777) && errno != EEXIST) ||
	    eaccess(path_of("%s/.", folder->dir).s, R_OK | W_OK | X_OK))
		return reason_set(
			why, -errno,
			"cannot save captures in %s: %m; give another folder with -o",
			folder->dir);
	return 0;
}

/* "spike-20261225T100000.123456Z-shop_checkout.csv" */
static struct phrase name_file(const struct spike_folder *folder,
			       const struct spike_capture *capture)
{
	const char *cgroup = strcmp(capture->cgroup, "/") ? capture->cgroup :
							    "root";
	struct short_text stamp = text_utc(capture->wall_ns);
	char slug[SLUG_LEN + 1], *end = stamp.s;

	for (const char *c = stamp.s; *c; c++)
		if (*c != '-' && *c != ':')
			*end++ = *c;
	*end = '\0';
	snprintf(slug, sizeof(slug), "%s",
		 cgroup + sub_or_zero(strlen(cgroup), SLUG_LEN));
	for (char *c = slug; *c; c++)
		if (!isascii(*c) || (!isalnum(*c) && *c != '-'))
			*c = '_';
	return phrase("spike-%s-%s.csv%s", stamp.s, slug,
		      folder->gzip ? ".gz" : "");
}

static int write_capture(const char *path, const struct spike_capture *capture,
			 struct reason *why)
{
	struct capture_writer *writer;
	int err = capture_create(&writer, path, capture->meta, false, why);

	if (err)
		return err;
	for (size_t i = 0; !err && i < capture->len; i++)
		err = capture_write(writer, capture->cgroup,
				    capture->reading[i], NULL);
	capture_write_end(writer);
	return capture_close(writer, why);
}

static int is_ours(const struct dirent *entry)
{
	return !fnmatch(PATTERN, entry->d_name, FNM_EXTMATCH);
}

static int newest_first(const struct dirent **a, const struct dirent **b)
{
	return strcmp(strchr((*b)->d_name, '-'), strchr((*a)->d_name, '-'));
}

/* Keeps the newest that fit beside @fresh, which has @used_bytes. */
static void prune(struct spike_folder *folder, const char *fresh,
		  uint64_t used_bytes)
{
	struct dirent **list = NULL;
	int nr = scandir(folder->dir, &list, is_ours, newest_first);

	for (int i = 0; i < nr; i++) {
		struct path path =
			path_of("%s/%s", folder->dir, list[i]->d_name);
		struct stat st;

		free(list[i]);
		if (!strcmp(path.s, fresh) || lstat(path.s, &st) ||
		    !S_ISREG(st.st_mode))
			continue;
		used_bytes += st.st_size;
		if (used_bytes <= folder->max_bytes)
			continue;
		if (unlink(path.s))
			msg_warn(
				"cannot remove %s to stay under --max-disk: %s",
				path.s, strerror(errno));
		else
			folder->removed++;
	}
	free(list);
}

static int make_room(struct spike_folder *folder, const char *draft,
		     struct reason *why)
{
	struct stat st;

	if (stat(draft, &st))
		return reason_set(why, -errno, "cannot find %s: %m", draft);
	if ((uint64_t)st.st_size > folder->max_bytes)
		return reason_set(
			why, -EFBIG,
			"a capture of %jd bytes is over the limit of %" PRIu64
			"; raise --max-disk",
			(intmax_t)st.st_size, folder->max_bytes);
	prune(folder, draft, st.st_size);
	return 0;
}

int spike_folder_save(struct spike_folder *folder,
		      const struct spike_capture *capture, struct path *path,
		      struct reason *why)
{
	struct phrase name = name_file(folder, capture);
	struct path draft = path_of("%s/.%s", folder->dir, name.s);
	int err = write_capture(draft.s, capture, why) ?:
			  make_room(folder, draft.s, why);

	*path = path_of("%s/%s", folder->dir, name.s);
	return output_publish(draft.s, path->s, err, why);
}
