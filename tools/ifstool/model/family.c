// SPDX-License-Identifier: GPL-2.0-only
/* The pods of one Job, CronJob or Deployment as one culprit. */
#include "model/culprit.h"

static void join(struct culprit *c, const char *victim,
		 const struct namer *namer, bool for_good)
{
	struct pod_place place = pod_place(c->name);
	struct identity id;
	struct phrase buf;
	bool scheduled;
	size_t stem;
	char *path;

	/* In the victim's own pod, its containers are what competes. */
	if (!place.pod_len || !place.group_len || place.family_len ||
	    branch_len(c->name, victim) > place.pod_len)
		return;
	id = namer->name(namer->ctx, c->name, &buf);
	stem = pod_stem(id.pod, &scheduled);
	if (!stem ||
	    asprintf(
		    &path, "%.*s/%s_%.*s" FAMILY_END "%s", (int)place.group_len,
		    c->name, id.namespace, (int)stem, id.pod,
		    for_good && scheduled ? "" : c->name + place.group_len) < 0)
		return;
	free(c->name);
	c->name = path;
}

void culprits_join_families(struct culprits *table, const char *victim,
			    const struct namer *namer, bool for_good)
{
	for_each_culprit(c, table)
		if (namer->name && c->kind == CULPRIT_CGROUP)
			join(c, victim, namer, for_good);
}

void culprits_leave_families(struct culprits *table)
{
	for_each_culprit(c, table) {
		struct pod_place place = pod_place(c->name);

		if (place.family_len && place.pod_len)
			memmove(c->name + place.group_len,
				c->name + place.family_len,
				strlen(c->name + place.family_len) + 1);
	}
}

void culprits_roll_up_pods(struct culprits *table, const char *victim,
			   const struct namer *namer)
{
	culprits_join_families(table, victim, namer, false);
	culprits_roll_up(table, victim);
	culprits_leave_families(table);
}
