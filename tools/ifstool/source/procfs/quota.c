// SPDX-License-Identifier: GPL-2.0-only

#include "source/procfs/procfs.h"

static bool read_throttled(struct quotas *quotas, const char *dir,
			   const char *file, uint64_t *ns)
{
	return !file_read(path_of("%s/%s", dir, file).s, &quotas->text) &&
	       !cpu_stat_parse_throttled(quotas->text.data, ns);
}

/* Returns whether the count covers the ancestors' quotas, as from Linux 6.6. */
static bool read_quota(struct quotas *quotas, struct quota *quota, bool born)
{
	uint64_t ns = 0, usage_ns = 0;
	bool local = read_throttled(quotas, quota->entry.name, "cpu.stat.local",
				    &ns);
	bool seen = quota->entry.round;

	quota->known = local || read_throttled(quotas, quota->entry.name,
					       "cpu.stat", &ns);
	seen &= ns >= quota->throttled_ns;
	quota->most_ns = seen ? ns - quota->throttled_ns : ns;
	quota->held_ns = seen || born ? quota->most_ns : 0;
	quota->throttled_ns = ns;
	quota->has_usage = quota->known &&
			   !cpu_stat_usage_at(quota->entry.name, &quotas->text,
					      &usage_ns) &&
			   seen;
	quota->used_ns = sub_or_zero(usage_ns, quota->usage_ns);
	quota->usage_ns = usage_ns;
	quota->entry.round = quotas->all.round;
	return local;
}

/* NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds the depth */
struct quota *quota_get(struct quotas *quotas, const char *top, const char *dir,
			bool born)
{
	struct quota *quota =
		round_table_get(&quotas->all, 0, dir, sizeof(*quota));
	const char *slash = strrchr(dir, '/');
	char *above;

	if (!quota || quota->entry.round == quotas->all.round)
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

void quotas_free(struct quotas *quotas)
{
	round_table_free(&quotas->all);
	buffer_free(&quotas->text);
}
