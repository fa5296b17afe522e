// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which cgroups may have gained or lost a child, from inotify, so that a set which
 * is refreshed each second need not read every directory.
 */
#include <sys/inotify.h>

#include "cgroup/private.h"

#define CHANGES (IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR)
/* Changes that come through another superblock are not notified. */
#define ROUNDS_TRUSTED 64

static const enum hier walked[] = { HIER_V2, HIER_CPU };

void notify_watch(int fd, struct target *target)
{
	target->unwatched = !target->dir[HIER_V2] && !target->dir[HIER_CPU];
	array_for_each(hier, walked, ARRAY_SIZE(walked)) {
		int *watch = &target->watch[hier - walked];

		*watch = target->dir[*hier] ?
				 inotify_add_watch(fd, target->dir[*hier],
						   CHANGES) :
				 0;
		target->unwatched |= *watch < 0;
	}
	/* A child may have come before the watch did. */
	target->changed = true;
}

/* Linux 6.12 keeps the watch of a removed cgroup, and with it the inode. */
void notify_unwatch(int fd, const struct target *target)
{
	array_for_each(watch, target->watch, ARRAY_SIZE(target->watch))
		if (*watch > 0)
			inotify_rm_watch(fd, *watch);
}

static void mark_all(const struct target_set *set)
{
	array_for_each(target, set->targets, set->nr)
		(*target)->changed = true;
}

/* A renamed cgroup shares its watch with its old self, which then removes it. */
static void mark_watcher(int fd, const struct target_set *set,
			 const struct inotify_event *event)
{
	array_for_each(target, set->targets, set->nr) {
		if ((*target)->watch[0] != event->wd &&
		    (*target)->watch[1] != event->wd)
			continue;
		(*target)->changed = true;
		if (event->mask & IN_IGNORED)
			notify_watch(fd, *target);
	}
}

void notify_mark(int fd, const struct target_set *set, unsigned int round)
{
	char events[4096] __attribute__((aligned(8)));
	const struct inotify_event *event;
	int last = 0;
	ssize_t len;

	while ((len = read(fd, events, sizeof(events))) > 0) {
		for (char *at = events; at < events + len;
		     at += sizeof(*event) + event->len) {
			event = (const struct inotify_event *)at;
			if (event->mask & IN_Q_OVERFLOW)
				mark_all(set);
			else if (event->wd != last || event->mask & IN_IGNORED)
				mark_watcher(fd, set, event);
			last = event->wd;
		}
	}
	if (round % ROUNDS_TRUSTED == 0)
		mark_all(set);
	for (size_t i = set->nr; i--;) {
		struct target *target = set->targets[i];

		target->settled = !target->changed && !target->unwatched;
		target->changed = false;
		if (!target->settled && target->parent)
			target->parent->changed = true;
	}
}
