// SPDX-License-Identifier: GPL-2.0-only
#include "source/cpu_stat.h"

#include <string.h>
#include <unistd.h>

#include "util/file.h"
#include "util/parse.h"
#include "util/text.h"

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
int cpu_stat_parse_schedstat(const char *text, uint64_t *ns)
{
	const char *space = strchr(text, ' ');

	if (!space || text_after(text, "0 0 0"))
		return -ENOENT;
	return parse_scaled(space + 1, 1, ns);
}

static int read_usage(const struct target *target, enum hier hier, uint64_t *ns)
{
	struct buffer buf = { 0 };
	int dir = target_open_dir(target, hier);
	int ret;

	if (dir < 0)
		return dir;
	ret = file_read_at(dir, hier == HIER_V2 ? "cpu.stat" : "cpuacct.usage",
			   &buf);
	if (!ret && hier == HIER_V2)
		ret = parse_scaled(find_line(buf.data, "usage_usec"),
				   NSEC_PER_USEC, ns);
	else if (!ret)
		ret = parse_scaled(buf.data, 1, ns);
	buffer_free(&buf);
	close(dir);
	return ret;
}

int cpu_stat_usage_ns(const struct target *target, uint64_t *ns)
{
	int ret = read_usage(target, HIER_V2, ns);

	return ret == -ENOENT ? read_usage(target, HIER_CPUACCT, ns) : ret;
}
