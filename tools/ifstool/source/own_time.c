// SPDX-License-Identifier: GPL-2.0-only

#include "source/sampler.h"

static struct own_time *find_above(const struct own_time *own)
{
	for (struct target *t = own->target->parent; t; t = t->parent) {
		struct own_time *above = t->priv;

		if (above && above->counting && above->hier == own->hier)
			return above;
	}
	return NULL;
}

static int subtract(const struct own_time *own, struct snapshot *from,
		    const struct snapshot *part, struct snapshot *owed)
{
	remainder_take_totals(from, part, owed);
	if (!own->detailed)
		return 0;
	return remainder_take_detail(from, own->target->name, part, owed);
}

int own_time_take(struct own_time *own, const struct snapshot *part)
{
	own->divided = true;
	own->owed = own->owed ?: calloc(1, sizeof(*own->owed));
	if (!own->owed)
		return -ENOMEM;
	return own->span ? subtract(own, own->span, part, own->owed) :
			   snapshot_add(own->owed, part);
}

int own_time_hand_over(struct own_time *own, struct snapshot *part)
{
	struct snapshot lacking = {}, unused = {};
	int err = subtract(own, own->span, part, &lacking) ?:
			  subtract(own, part, &lacking, &unused);

	own->divided = true;
	if (!remainder_is_empty(&lacking))
		snapshot_settle(part);
	snapshot_free(&lacking);
	snapshot_free(&unused);
	return err;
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
	snapshot_delete(owed);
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
	snapshot_delete(own->owed);
	free(own->v2_name);
}
