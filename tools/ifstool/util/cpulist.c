// SPDX-License-Identifier: GPL-2.0-only

#include "util/cpulist.h"
#include "util/file.h"
#include "util/parse.h"

static int parse_range(const char **text, struct cpulist *cpus)
{
	uint64_t first, last;
	int err = parse_u64_prefix(text, &first);

	if (err)
		return err;
	last = first;
	if (**text == '-') {
		++*text;
		err = parse_u64_prefix(text, &last);
	}
	if (err || last < first)
		return err ?: -EINVAL;
	if (last >= CPULIST_MAX)
		return -ERANGE;
	while (first <= last)
		cpulist_add(cpus, (int)first++);
	return 0;
}

int cpulist_parse(const char *text, struct cpulist *cpus)
{
	int err = 0;

	memset(cpus, 0, sizeof(*cpus));
	if (*text && *text != '\n')
		err = parse_range(&text, cpus);
	while (!err && *text == ',') {
		text++;
		err = parse_range(&text, cpus);
	}
	if (!err && text[*text == '\n'])
		return -EINVAL;
	return err;
}

int cpulist_online(struct cpulist *cpus)
{
	DEFINE_BUFFER(buf);
	int err;

	err = file_read(sysroot_path("/sys/devices/system/cpu/online").s, &buf);
	if (!err)
		err = cpulist_parse(buf.data, cpus);
	return err;
}

void cpulist_add(struct cpulist *cpus, int cpu)
{
	cpus->bits[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

bool cpulist_has(const struct cpulist *cpus, int cpu)
{
	return cpu >= 0 && cpu < CPULIST_MAX &&
	       (cpus->bits[cpu / 64] >> cpu % 64 & 1);
}

int cpulist_count(const struct cpulist *cpus)
{
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cpus->bits); i++)
		count += __builtin_popcountll(cpus->bits[i]);
	return count;
}

int cpulist_next(const struct cpulist *cpus, int cpu)
{
	while (++cpu < CPULIST_MAX)
		if (cpulist_has(cpus, cpu))
			return cpu;
	return -1;
}
