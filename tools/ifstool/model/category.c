// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "model/category.h"

#define NAME_MAX_BYTES 63

static const struct {
	const char *name, *help;
	bool stolen;
} known[CAT_KNOWN] = {
	{ "spinlock", "a task spins for a contended spinlock or rwlock", true },
	{ "mutex", "a task waits for a contended kernel mutex" },
	{ "smt", "a task runs while a sibling thread of its core is busy" },
	{ "rundelay", "a runnable task waits for a CPU", true },
	{ "wakelat", "a woken task waits to run" },
	{ "throttle", "a runnable task is held by a CPU quota", true },
	{ "softirq", "softirq work runs on top of a task", true },
	{ "hardirq", "an interrupt runs on top of a task", true },
	{ "sleep", "a task is blocked" },
	{ "rwsem", "a task waits for a contended rwsem" },
	{ "steal", "the hypervisor runs something else" },
};

static char added[CAT_MAX - CAT_KNOWN][NAME_MAX_BYTES + 1];
static int nr_added;

int category_count(void)
{
	return CAT_KNOWN + nr_added;
}

const char *category_name(int cat)
{
	return cat < CAT_KNOWN ? known[cat].name : added[cat - CAT_KNOWN];
}

const char *category_help(int cat)
{
	return cat < CAT_KNOWN ? known[cat].help :
				 "a category that this version does not know";
}

bool category_is_stolen(int cat)
{
	return cat < CAT_KNOWN && known[cat].stolen;
}

int category_find(const char *name)
{
	for_each_category(cat)
		if (!strcasecmp(name, category_name(cat)))
			return cat;
	return -ENOENT;
}

int category_add(const char *name)
{
	int cat = category_find(name);
	size_t len = strlen(name);

	if (cat >= 0)
		return cat;
	if (len > NAME_MAX_BYTES || category_count() == CAT_MAX)
		return -E2BIG;
	memcpy(added[nr_added++], name, len + 1);
	return category_count() - 1;
}

void category_forget(void)
{
	nr_added = 0;
}
