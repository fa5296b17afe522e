// SPDX-License-Identifier: GPL-2.0-only
#include "cgroup/target.h"

#include "util/parse.h"

/* What follows "KEY " at the start of a line, or NULL. */
static const char *find_line(const char *text, const char *key)
{
	while (text) {
		const char *rest = text_after(text, key);

		if (rest && *rest == ' ')
			return rest + 1;
		text = strchr(text, '\n');
		if (text)
			text++;
	}
	return NULL;
}

static int parse_scaled(const char *text, uint64_t unit_ns, uint64_t *ns)
{
	int ret = text ? parse_u64_prefix(&text, ns) : -ENOENT;

	if (!ret && __builtin_mul_overflow(*ns, unit_ns, ns))
		return -ERANGE;
	return ret;
}

int cpu_stat_parse_throttled(const char *text, uint64_t *ns)
{
	const char *usec = find_line(text, "throttled_usec");

	if (usec)
		return parse_scaled(usec, NSEC_PER_USEC, ns);
	return parse_scaled(find_line(text, "throttled_time"), 1, ns);
}

int cpu_stat_parse_pressure(const char *text, const char *line, uint64_t *ns)
{
	const char *rest = find_line(text, line);
	const char *total = rest ? strstr(rest, "total=") : NULL;

	if (!total || total > strchrnul(rest, '\n'))
		return -ENOENT;
	return parse_scaled(total + strlen("total="), NSEC_PER_USEC, ns);
}

/* RUN_NS WAIT_NS SLICES; all are 0 where the kernel does not keep them. */
int cpu_stat_parse_schedstat(const char *text, struct schedstat *stat)
{
	const char *space = strchr(text, ' ');

	if (!space || text_after(text, "0 0 0"))
		return -ENOENT;
	return parse_scaled(text, 1, &stat->run_ns) ?:
		       parse_scaled(space + 1, 1, &stat->wait_ns);
}

static int read_usage(const char *dir, bool v2, struct buffer *text,
		      uint64_t *ns)
{
	int ret = file_read(
		path_of("%s/%s", dir, v2 ? "cpu.stat" : "cpuacct.usage").s,
		text);

	if (ret || !v2)
		return ret ?: parse_scaled(text->data, 1, ns);
	return parse_scaled(find_line(text->data, "usage_usec"), NSEC_PER_USEC,
			    ns);
}

int cpu_stat_usage_at(const char *dir, struct buffer *text, uint64_t *ns)
{
	int ret = read_usage(dir, true, text, ns);

	return ret == -ENOENT ? read_usage(dir, false, text, ns) : ret;
}

int cpu_stat_usage_ns(const struct target *target, uint64_t *ns)
{
	DEFINE_BUFFER(text);
	int ret = -ENOENT;

	/* For a descendant, the walk that found it has just checked this. */
	if (!target->depth) {
		int dir = target_open_dir(target, target->hier);

		if (dir < 0)
			return dir;
		close(dir);
	}
	if (target->dir[HIER_V2])
		ret = read_usage(target->dir[HIER_V2], true, &text, ns);
	if (ret == -ENOENT && target->dir[HIER_CPUACCT])
		ret = read_usage(target->dir[HIER_CPUACCT], false, &text, ns);
	return ret;
}

/* The usage is the first line. */
int cpu_stat_usage_again(const struct target *target, int *fd, uint64_t *ns)
{
	char text[64] = "";
	bool may_stay = true;
	int ret;

	if (*fd < 0) {
		*fd = target_open_on(target, HIER_V2, "cpu.stat", O_RDONLY);
		may_stay = descriptor_leaves(*fd, 2 * DESCRIPTORS_FOR_SAMPLING);
	}
	if (*fd < 0)
		return cpu_stat_usage_ns(target, ns);
	ret = pread(*fd, text, sizeof(text) - 1, 0) < 0 ?
		      -errno :
		      parse_scaled(find_line(text, "usage_usec"), NSEC_PER_USEC,
				   ns);
	if (ret || !may_stay) {
		close(*fd);
		*fd = -1;
	}
	return ret;
}
