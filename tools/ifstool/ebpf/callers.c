// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/tree.h"

static struct culprit *peer_of(const struct culprit *c,
			       const struct culprits *peers)
{
	if (c->cat != CAT_RUNDELAY && c->cat != CAT_SOFTIRQ)
		return NULL;
	for_each_culprit(peer, peers)
		if (c->kind == CULPRIT_CGROUP && peer->id == c->id && peer->ns)
			return peer;
	return NULL;
}

int blame_mark_callers(struct culprits *round, struct culprits *peers)
{
	size_t kept = 0;

	for (size_t i = 0, nr = round->len; peers->len && i < nr; i++) {
		struct culprit *c = &round->item[i], *peer = peer_of(c, peers),
			       rest = *c;

		if (!peer || c->marks & CULPRIT_BACKGROUND)
			continue;
		c->marks |= CULPRIT_CALLER;
		c->ns = min_u64(c->ns, peer->ns);
		c->samples = (uint64_t)((double)c->samples * (double)c->ns /
					(double)rest.ns);
		peer->ns -= c->ns;
		rest.ns -= c->ns;
		rest.samples -= c->samples;
		if (rest.ns && culprits_append(round, &rest))
			return -ENOMEM;
	}
	/* What is not used fades, so that an old peer is forgotten. */
	for_each_culprit(peer, peers) {
		peer->ns = min_u64(peer->ns, CALLS_KEPT_NS) * 3 / 4;
		if (peer->ns >= NSEC_PER_MSEC)
			peers->item[kept++] = *peer;
		else
			free(peer->name);
	}
	peers->len = kept;
	return 0;
}
