// SPDX-License-Identifier: GPL-2.0-only

#include "model/category.h"

#define NAME_MAX_BYTES 63

_Static_assert(!(CAT_KNOWN > CAT_MAX) && CAT_MAX <= 32,
	       "a mask has a bit a category");

struct category categories[CAT_MAX] = {
#define CATEGORY(cat, ...) { __VA_ARGS__, .id = cat },
#include "model/category_list.h"
};

int nr_categories = CAT_KNOWN;

int category_find(const char *name)
{
	return find_name(categories, nr_categories, sizeof(*categories), name);
}

int category_add(const char *name)
{
	static char names[CAT_MAX][NAME_MAX_BYTES + 1];
	int cat = category_find(name);
	size_t len = strlen(name);

	if (cat >= 0)
		return cat;
	if (len > NAME_MAX_BYTES || nr_categories == CAT_MAX)
		return -E2BIG;
	cat = nr_categories++;
	categories[cat].name = memcpy(names[cat], name, len + 1);
	categories[cat].help = "a category that this version does not know";
	return cat;
}

void category_forget(void)
{
	nr_categories = CAT_KNOWN;
}
