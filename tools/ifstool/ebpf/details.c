// SPDX-License-Identifier: GPL-2.0-only
/* A victim's threads, its culprits' processes and its lock sites. No I/O. */
#include "ebpf/tree.h"

#include <fnmatch.h>

/*
 * Past the first, a process goes by the ancestor that it shares with a
 * namesake.
 */
#define DETAILS_EXACT 32
#define DETAILS_MAX 128

/* The function that takes a lock is a frame or two above these. */
#define PLUMBING \
	"@(*bpf_*|*traceiter*|*contention_end*|*rwsem*|*mutex*|?(__)down_*|*percpu_down*|*_lock|*_lock_killable|*_lock_nested|0x*)"

const char *details_site(char *stack)
{
	while (stack) {
		char *function = strsep(&stack, " ");

		/* A module's name follows its function, in brackets. */
		if (*function == '[' ||
		    !fnmatch(PLUMBING, function, FNM_EXTMATCH))
			continue;
		function[strcspn(function, ".")] = '\0';
		return *function ? function : NULL;
	}
	return NULL;
}

static struct detail *find(const struct details *details, const char *group,
			   const char *name)
{
	array_for_each(d, details->item, details->len)
		if (!strcmp(d->name, name) && !strcmp(d->group, group))
			return d;
	return NULL;
}

/*
 * How much of @path it shares, within its branch, with a process of that name.
 */
static size_t namesake_len(const struct details *details, const char *prefix,
			   const char *path, const char *victim)
{
	size_t len = 0;

	array_for_each(d, details->item, details->len)
		if (!strcmp(d->group, EXTRA_PROCESS) &&
		    text_after(d->name, prefix))
			len = max_u64(len,
				      shared_len(path,
						 text_after(d->name, prefix)));
	return len >= branch_len(path, victim) ? len : strlen(path);
}

/*
 * A place for a newcomer: a new one, or one that has not grown in this round.
 */
static struct detail *make_room(struct details *details, uint64_t round)
{
	struct detail *oldest = details->item;

	if (details->len < DETAILS_MAX)
		return array_push(details->item, details->len, details->cap,
				  (struct detail){}) ?
			       NULL :
			       &details->item[details->len - 1];
	array_for_each(d, details->item, details->len)
		oldest = d->round < oldest->round ? d : oldest;
	return oldest->round < round ? oldest : NULL;
}

int details_add(struct details *details, const struct detail *more,
		const char *path, const char *victim)
{
	struct short_text prefix =
		short_text("%s" DETAIL_SEPARATOR, more->name);
	struct phrase name =
		phrase("%s%s", path ? prefix.s : more->name, path ?: "");
	struct detail *d = find(details, more->group, name.s);
	char *copy;

	if (!d && path && details->len >= DETAILS_EXACT) {
		name = phrase("%s%.*s", prefix.s,
			      (int)namesake_len(details, prefix.s, path,
						victim),
			      path);
		d = find(details, more->group, name.s);
	}
	if (!d) {
		copy = strdup(name.s);
		d = copy ? make_room(details, more->round) : NULL;
		if (!d) {
			free(copy);
			return details->len < DETAILS_MAX ? -ENOMEM : 0;
		}
		free(d->name);
		*d = (struct detail){ more->group, copy };
	}
	d->ns += more->ns;
	d->round = more->round;
	return 0;
}

void details_free(struct details *details)
{
	while (details->len)
		free(details->item[--details->len].name);
	free(details->item);
	*details = (struct details){};
}
