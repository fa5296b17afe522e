// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "model/remainder.h"
#include "source/own_time.h"

static struct own_time *find_above(const struct own_time *own)
{
	for (struct target *t = own->target->parent; t; t = t->parent) {
		struct own_time *above = t->priv;

		if (above && above->counting && above->hier == own->hier)
			return above;
	}
	return NULL;
}

static void discard(struct snapshot *owed)
{
	if (owed)
		snapshot_free(owed);
	free(owed);
}

int own_time_take(struct own_time *own, const struct snapshot *part)
{
	own->divided = true;
	own->owed = own->owed ?: calloc(1, sizeof(*own->owed));
	if (!own->owed)
		return -ENOMEM;
	if (!own->span)
		return snapshot_add(own->owed, part);
	remainder_take_totals(own->span, part, own->owed);
	if (!own->detailed)
		return 0;
	return remainder_take_detail(own->span, own->target->name, part,
				     own->owed);
}

int own_time_report(struct own_time *own, const struct snapshot *delta)
{
	struct own_time *above = find_above(own);

	return above ? own_time_take(above, delta) : 0;
}

static int pass_debt(struct own_time *from, struct own_time *to)
{
	struct snapshot *owed = from->owed;
	int err;

	from->owed = NULL;
	err = owed && to ? own_time_take(to, owed) : 0;
	discard(owed);
	return err;
}

int own_time_open(struct own_time *own, struct snapshot *span)
{
	own->span = span;
	return pass_debt(own, own);
}

void own_time_close(struct own_time *own)
{
	if (own->divided && own->detailed)
		snapshot_settle(own->span);
	own->span = NULL;
	own->divided = false;
	if (own->owed && remainder_is_empty(own->owed))
		pass_debt(own, NULL);
}

bool own_time_is_covered(const struct own_time *own)
{
	return find_above(own);
}

int own_time_step_aside(struct own_time *own)
{
	own->counting = false;
	return pass_debt(own, find_above(own));
}

void own_time_free(struct own_time *own)
{
	discard(own->owed);
	free(own->v2_name);
}
