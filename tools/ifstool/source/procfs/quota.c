// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cgroup/cpu_stat.h"
#include "source/procfs/quota.h"

static int compare_dirs(const void *a, const void *b)
{
	return strcmp(((const struct quota *)a)->dir,
		      ((const struct quota *)b)->dir);
}

static struct quota *find_or_add(struct quotas *quotas, const char *dir)
{
	struct quota key = { (char *)dir }, *quota;
	struct quota **slot = tfind(&key, &quotas->by_dir, compare_dirs);

	if (slot)
		return *slot;
	if (array_reserve(&quotas->all, &quotas->cap, quotas->nr + 1,
			  sizeof(void *)))
		return NULL;
	quota = calloc(1, sizeof(*quota));
	if (quota)
		quota->dir = strdup(dir);
	if (quota && quota->dir &&
	    tsearch(quota, &quotas->by_dir, compare_dirs))
		return quotas->all[quotas->nr++] = quota;
	if (quota)
		free(quota->dir);
	free(quota);
	return NULL;
}

static bool read_throttled(struct quotas *quotas, const char *dir,
			   const char *file, uint64_t *ns)
{
	struct path path;

	snprintf(path.s, sizeof(path.s), "%s/%s", dir, file);
	return !file_read(path.s, &quotas->text) &&
	       !cpu_stat_parse_throttled(quotas->text.data, ns);
}

/* Returns whether the count covers the ancestors' quotas, as from Linux 6.6. */
static bool read_quota(struct quotas *quotas, struct quota *quota, bool born)
{
	uint64_t ns = 0, usage_ns = 0;
	bool local = read_throttled(quotas, quota->dir, "cpu.stat.local", &ns);
	bool seen = quota->round;

	quota->known = local ||
		       read_throttled(quotas, quota->dir, "cpu.stat", &ns);
	seen &= ns >= quota->throttled_ns;
	quota->most_ns = seen ? ns - quota->throttled_ns : ns;
	quota->held_ns = seen || born ? quota->most_ns : 0;
	quota->throttled_ns = ns;
	quota->has_usage =
		quota->known &&
		!cpu_stat_usage_at(quota->dir, &quotas->text, &usage_ns) &&
		seen;
	quota->used_ns = sub_or_zero(usage_ns, quota->usage_ns);
	quota->usage_ns = usage_ns;
	quota->round = quotas->round;
	return local;
}

/* NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds the depth */
struct quota *quota_get(struct quotas *quotas, const char *top, const char *dir,
			bool born)
{
	struct quota *quota = find_or_add(quotas, dir);
	const char *slash = strrchr(dir, '/');
	char *above;

	if (!quota || quota->round == quotas->round)
		return quota;
	quota->parent = NULL;
	if (read_quota(quotas, quota, born) || strlen(dir) <= strlen(top))
		return quota;
	above = strndup(dir, slash - dir);
	quota->parent = above ? quota_get(quotas, top, above, false) : NULL;
	free(above);
	if (!quota->parent)
		return NULL;
	quota->known |= quota->parent->known;
	quota->most_ns += quota->parent->most_ns;
	return quota;
}

uint64_t quota_held_alone(const struct quota *quota, uint64_t used_ns)
{
	uint64_t held_ns = 0;

	for (; quota && quota->most_ns; quota = quota->parent)
		if (quota->has_usage &&
		    quota->used_ns <= used_ns + used_ns / 50)
			held_ns = max_u64(held_ns, quota->held_ns);
	return held_ns;
}

static void sweep(struct quotas *quotas, uint64_t keep_round)
{
	size_t kept = 0;

	for (size_t i = 0; i < quotas->nr; i++) {
		struct quota *quota = quotas->all[i];

		if (quota->round == keep_round) {
			quotas->all[kept++] = quota;
			continue;
		}
		tdelete(quota, &quotas->by_dir, compare_dirs);
		free(quota->dir);
		free(quota);
	}
	quotas->nr = kept;
}

void quotas_next_round(struct quotas *quotas)
{
	sweep(quotas, quotas->round++);
}

void quotas_free(struct quotas *quotas)
{
	sweep(quotas, UINT64_MAX);
	free(quotas->all);
	buffer_free(&quotas->text);
}
