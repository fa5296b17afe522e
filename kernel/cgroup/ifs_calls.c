// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who calls whom, and who let go of a lock, as told by wake-ups
 *
 * A server that waits for a CPU behind its own client has no noisy neighbour.
 * So when one cgroup wakes another, each earns cover for some of the time that
 * the other will wait behind it. A hog that calls now and then stays a hog.
 *
 * Any CPU adds to a cgroup's peers, and the ranking spends from them, without a
 * lock or an atomic operation. A race loses or repeats the cover of one call.
 * Nothing is written while the cover is full, so a busy pair shares no dirty
 * line.
 */
#include "ifs_blame.h"
#include "ifs_watch.h"

#define IFS_CALL_COVERS_NS (10 * NSEC_PER_MSEC)
#define IFS_COVER_MAX_NS (4 * NSEC_PER_SEC)
/* A peer is forgotten this long after its last call, in jiffies. */
#define IFS_PEER_LIFE (2 * HZ)

static struct ifs_peer *ifs_peer_find(struct ifs_watch *watch, u64 id)
{
	struct ifs_peer *peer;

	for (peer = watch->peers; peer < watch->peers + IFS_NR_PEERS; peer++) {
		if (READ_ONCE(peer->id) == id)
			return peer;
	}
	return NULL;
}

static u32 ifs_peer_age(struct ifs_peer *peer)
{
	return (u32)jiffies - READ_ONCE(peer->called);
}

/* A newcomer takes the place of the peer that has been silent longest. */
static void ifs_note_call(struct ifs_watch *watch, u64 id)
{
	struct ifs_peer *peer = ifs_peer_find(watch, id), *other;
	u64 cover_ns = 0;

	if (!peer) {
		peer = watch->peers;
		for (other = peer; other < watch->peers + IFS_NR_PEERS;
		     other++) {
			if (ifs_peer_age(other) > ifs_peer_age(peer) ||
			    !READ_ONCE(other->id))
				peer = other;
		}
		WRITE_ONCE(peer->id, id);
	} else if (ifs_peer_age(peer) < IFS_PEER_LIFE) {
		cover_ns = READ_ONCE(peer->cover_ns);
	}
	if (cover_ns < IFS_COVER_MAX_NS)
		WRITE_ONCE(peer->cover_ns,
			   cover_ns + (IFS_CALL_COVERS_NS << IFS_CALL_BITS));
	if (ifs_peer_age(peer) > HZ / 10)
		WRITE_ONCE(peer->called, jiffies);
}

void __ifs_note_waker(struct task_struct *p)
{
	u64 id = ifs_key_id(ifs_asker()), woken;
	struct ifs_group *group;

	if (!id)
		return;
	/* The last holder to leave wakes the waiter. That is no call. */
	if (ifs_in_lock_wait(p)) {
		if (p->ifs.stall.vague && in_task())
			p->ifs.stall.owner = ifs_key(IFS_KIND_CGROUP, id) |
					     IFS_INFERRED;
		return;
	}
	woken = cgroup_id(task_dfl_cgroup(p));
	if (woken == id || p->flags & PF_KTHREAD)
		return;
	group = ifs_task_group(p);
	if (ifs_group_blamed(group))
		ifs_note_call(group->watch, id);
	/*
	 * A packet that was sent from this CPU is received on top of its
	 * sender.
	 */
	group = ifs_task_group(current);
	if (ifs_group_blamed(group) &&
	    cgroup_id(task_dfl_cgroup(current)) == id)
		ifs_note_call(group->watch, woken);
}

/* How much of @ns, which the cgroup @id took from @victim, its calls cover. */
u64 ifs_calls_cover(struct ifs_watch *victim, u64 id, u64 ns)
{
	struct ifs_peer *peer = ifs_peer_find(victim, id);
	u64 cover_ns;

	if (!peer || ifs_peer_age(peer) >= IFS_PEER_LIFE)
		return 0;
	cover_ns = READ_ONCE(peer->cover_ns);
	ns = min(ns, cover_ns);
	WRITE_ONCE(peer->cover_ns, cover_ns - ns);
	return ns;
}
