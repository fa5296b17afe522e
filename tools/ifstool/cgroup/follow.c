// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following a set of cgroups as they come and go.
 *
 * Each refresh walks the named cgroups into a new list and stamps what it
 * meets with the round's number. What lacks the stamp afterwards is gone.
 *
 * Most cgroups are leaves and stay so. On cgroup v2 a walk takes that on trust,
 * which saves a stat for each, and is repeated in full only if it did not meet
 * as many descendants as the kernel counts.
 */

#include <sys/inotify.h>

#include "cgroup/path.h"
#include "cgroup/private.h"
#include "util/index.h"
#include "util/proc_parse.h"

struct target_list {
	struct target **items;
	size_t nr;
	size_t room;
};

struct target_set_state {
	struct target_list named;
	struct target_list listed; /* what the caller sees */
	struct target_list next; /* this round's walk */
	struct target_list fresh; /* the part of next that is not in listed */
	struct name_map by_name; /* the newest target of each name */
	unsigned int max_depth;
	unsigned int round;
	enum hier hier; /* being walked */
	struct target *top; /* where the walk began */
	struct target *last; /* what it met last */
	size_t expected; /* in listed, since walks keep their order */
	uint64_t met;
	int notify_fd; /* or -1 */
};

struct target *target_set_nearest(const struct target_set *set,
				  const char *path)
{
	return name_map_nearest(&set->state->by_name, path);
}

bool target_set_lost(const struct target_set *set, const struct target *target)
{
	const struct target_list *fresh = &set->state->fresh;

	for (size_t i = 0; i < fresh->nr; i++)
		if (fresh->items[i]->seen == set->state->round &&
		    fresh->items[i]->id[target->hier] ==
			    target->id[target->hier])
			return false;
	return target->seen != set->state->round;
}

/* Takes @target over, in place of any older one of its name. */
static int adopt(struct target_set_state *state, struct target *target)
{
	struct target *old = name_map_find(&state->by_name, target->name);

	if (array_push(state->fresh.items, state->fresh.nr, state->fresh.room,
		       target)) {
		target_free(target);
		return -ENOMEM;
	}
	if (old)
		name_map_remove(&state->by_name, old);
	return name_map_add(&state->by_name, target);
}

static void discard(struct target_set_state *state, struct target *target)
{
	if (state->notify_fd >= 0)
		notify_unwatch(state->notify_fd, target);
	name_map_remove(&state->by_name, target);
	target_free(target);
}

static int stamp(struct target_set_state *state, struct target *target)
{
	if (target->seen == state->round)
		return 0;
	target->seen = state->round;
	target->place = state->next.nr;
	target->leaf = true;
	return array_push(state->next.items, state->next.nr, state->next.room,
			  target);
}

static bool is_alive(const struct target *target)
{
	int fd = target_open_dir(target, target->hier);

	if (fd >= 0)
		close(fd);
	return fd != -ENODEV;
}

static int make_descendant(struct target_set_state *state,
			   const struct target_entry *entry,
			   struct target **out)
{
	char path[PATH_MAX];
	int ret;

	target_path(path, "/%s", entry->name);
	ret = target_new(state->top->host, state->hier, path, out);
	if (ret)
		return ret;
	if (!state->top->dir[HIER_V2] && state->hier != HIER_V2)
		target_drop(*out, HIER_V2);
	(*out)->depth = entry->depth;
	if (state->notify_fd >= 0)
		notify_watch(state->notify_fd, *out);
	return adopt(state, *out);
}

static bool is_same(const struct target_set_state *state,
		    const struct target *target,
		    const struct target_entry *entry)
{
	if (target->seen == state->round)
		return true;
	if (target->hier == state->hier)
		return target->id[state->hier] == entry->id;
	return is_alive(target);
}

static int enter(struct target_set_state *state, struct target *target,
		 const struct target_entry *entry)
{
	size_t parent_len = cgroup_path_leaf(entry->name) - entry->name;
	struct target *parent = state->last;

	/* The parent is the last one met or an ancestor of it. */
	while (parent != state->top && strlen(parent->name) >= parent_len)
		parent = parent->parent;
	parent->leaf = false;
	target->parent = parent;
	state->last = target;
	state->met++;
	return stamp(state, target);
}

/* A runtime makes a cgroup in one hierarchy after another. */
static int add_late_dir(struct target_set_state *state, struct target *target,
			const struct target_entry *entry)
{
	if (state->hier != HIER_CPU || target->dir[HIER_CPU])
		return 0;
	target->dir[HIER_CPU] = strdup(entry->dir);
	target->id[HIER_CPU] = entry->id;
	if (state->notify_fd >= 0)
		notify_watch(state->notify_fd, target);
	return target->dir[HIER_CPU] ? 0 : -ENOMEM;
}

static int meet(const struct target_entry *entry, void *arg)
{
	struct target_set_state *state = arg;
	struct target *target = name_map_find(&state->by_name, entry->name);

	if (target)
		state->expected = target->place + 1;
	if (!target || !is_same(state, target, entry)) {
		int ret = make_descendant(state, entry, &target);

		if (ret)
			return ret == -ENOMEM ? ret : TARGET_WALK_PRUNE;
	}
	return add_late_dir(state, target, entry) ?:
						    enter(state, target, entry);
}

static int meet_known_leaf(const struct target_entry *entry, void *arg)
{
	struct target_set_state *state = arg;
	struct target *target;

	if (state->expected >= state->listed.nr)
		return 0;
	target = state->listed.items[state->expected];
	if (!target->leaf || target->id[HIER_V2] != entry->id ||
	    strcmp(target->name, entry->name) != 0)
		return 0;
	state->expected++;
	return enter(state, target, entry) ?: TARGET_WALK_PRUNE;
}

static int meet_settled(const struct target_entry *entry, void *arg)
{
	struct target_set_state *state = arg;
	struct target *target = name_map_find(&state->by_name, entry->name);

	if (!target || !target->settled || target->id[state->hier] != entry->id)
		return 0;
	return enter(state, target, entry) ?: TARGET_WALK_PRUNE;
}

/* What lies below a settled cgroup is as it was. */
static int stamp_settled(struct target_set_state *state)
{
	int ret = 0;

	array_for_each(t, state->listed.items, state->listed.nr) {
		struct target *parent = (*t)->parent;

		if (ret || !parent || !parent->settled ||
		    parent->seen != state->round)
			continue;
		parent->leaf = false;
		ret = stamp(state, *t);
	}
	return ret;
}

static bool count_descendants(const struct target *top, uint64_t *count)
{
	int fd = target_open_on(top, HIER_V2, "cgroup.stat", O_RDONLY);
	DEFINE_BUFFER(text);
	bool known;

	if (fd < 0)
		return false;
	known = !file_read_fd(fd, &text) &&
		!proc_parse_key(text.data, "nr_descendants", count);
	close(fd);
	return known;
}

static void begin_walk(struct target_set_state *state, struct target *top,
		       enum hier hier)
{
	state->hier = hier;
	state->top = top;
	state->last = top;
	state->met = 0;
}

static int walk_on(struct target_set_state *state, struct target *top,
		   enum hier hier)
{
	bool complete = false;
	uint64_t count;
	int ret = 0;

	if (state->notify_fd >= 0) {
		begin_walk(state, top, hier);
		complete = true;
		if (!top->settled)
			ret = target_rewalk(top, hier, meet_settled, meet,
					    state);
	} else if (hier == HIER_V2 && state->max_depth == TARGET_ANY_DEPTH &&
		   count_descendants(top, &count)) {
		begin_walk(state, top, hier);
		ret = target_rewalk(top, hier, meet_known_leaf, meet, state);
		complete = state->met == count;
	}
	if (!ret && !complete) {
		begin_walk(state, top, hier);
		ret = target_walk(top, hier, state->max_depth, meet, state);
	}
	return ret == -ENODEV ? 0 : ret;
}

/* Ancestors are walked first, so one that lacks the stamp is gone. */
static struct target *find_parent(struct target_set_state *state,
				  struct target *target)
{
	do {
		target = name_map_above(&state->by_name, target->name);
	} while (target && target->seen != state->round);
	return target;
}

static int walk_named(struct target_set_state *state, struct target *top)
{
	int ret;

	if (!is_alive(top))
		return 0;
	if (top->seen != state->round)
		top->parent = find_parent(state, top);
	ret = stamp(state, top);
	if (ret || !state->max_depth)
		return ret;
	ret = walk_on(state, top, top->hier);
	/* Older runtimes put a hybrid host's containers in v1 alone. */
	if (!ret && top->hier == HIER_V2 && top->dir[HIER_CPU])
		ret = walk_on(state, top, HIER_CPU);
	return ret;
}

static void drop_unseen_named(struct target_set_state *state)
{
	struct target_list *named = &state->named;
	size_t kept = 0;

	for (size_t i = 0; i < named->nr; i++)
		if (named->items[i]->seen == state->round)
			named->items[kept++] = named->items[i];
	named->nr = kept;
}

/* Children go before their parents, so that ->parent holds in removed(). */
static void drop_unseen(struct target_set_state *state,
			const struct target_set_ops *ops, void *arg)
{
	for (size_t i = state->listed.nr; i--;) {
		struct target *target = state->listed.items[i];

		if (target->seen == state->round)
			continue;
		if (ops && ops->removed)
			ops->removed(target, arg);
		discard(state, target);
	}
}

static void publish(struct target_set *set, const struct target_set_ops *ops,
		    void *arg)
{
	struct target_set_state *state = set->state;
	struct target_list old = state->listed;

	drop_unseen_named(state);
	drop_unseen(state, ops, arg);
	state->listed = state->next;
	state->next = old;
	set->targets = state->listed.items;
	set->nr = state->listed.nr;

	for (size_t i = 0; i < state->fresh.nr; i++) {
		struct target *target = state->fresh.items[i];

		if (target->seen != state->round)
			discard(state, target);
		else if (ops && ops->added)
			ops->added(target, arg);
	}
	state->fresh.nr = 0;
}

/* After a failure the caller's list stands, and the next round takes over. */
int target_set_refresh(struct target_set *set, const struct target_set_ops *ops,
		       void *arg)
{
	struct target_set_state *state = set->state;
	int ret = 0;

	state->round++;
	state->next.nr = 0;
	if (state->notify_fd >= 0)
		notify_mark(state->notify_fd, set, state->round);
	for (size_t i = 0; i < state->named.nr && !ret; i++)
		ret = walk_named(state, state->named.items[i]);
	if (!ret && state->notify_fd >= 0)
		ret = stamp_settled(state);
	if (!ret)
		publish(set, ops, arg);
	array_for_each(target, set->targets, ret ? set->nr : 0)
		(*target)->changed = true;
	return ret;
}

/* Without inotify, or with a limit of depth, every refresh walks. */
void target_set_notify(struct target_set *set)
{
	struct target_set_state *state = set->state;

	if (state->max_depth == TARGET_ANY_DEPTH)
		state->notify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	array_for_each(target, set->targets, state->notify_fd < 0 ? 0 : set->nr)
		notify_watch(state->notify_fd, *target);
}

int selection_resolve(const struct selection *selection, size_t index,
		      struct host *host, struct target **out,
		      struct reason *why)
{
	const struct strings *pids = &selection->pids;
	char *end;
	long pid;

	if (index < selection->cgroups.len)
		return target_find(host, selection->cgroups.item[index], out,
				   why);
	index -= selection->cgroups.len;
	if (index >= pids->len)
		return target_find_pod(host,
				       selection->pods.item[index - pids->len],
				       out, why);
	pid = strtol(pids->item[index], &end, 10);
	if (*end || pid <= 0 || pid > INT_MAX)
		return reason_set(why, -EINVAL, "'%s' is not a process id",
				  pids->item[index]);
	return target_find_pid(host, (pid_t)pid, out, why);
}

/* Keeps the user's order, but for an ancestor, which goes before its kin. */
static int add_named(struct target_set_state *state, struct target *target)
{
	struct target_list *named = &state->named;
	size_t at = 0;

	if (name_map_find(&state->by_name, target->name)) {
		target_free(target);
		return 0;
	}
	if (adopt(state, target) ||
	    array_push(named->items, named->nr, named->room, target))
		return -ENOMEM;
	while (!cgroup_path_below(named->items[at]->name, target->name))
		at++;
	memmove(&named->items[at + 1], &named->items[at],
		(named->nr - 1 - at) * sizeof(void *));
	named->items[at] = target;
	return 0;
}

struct pod_walk {
	struct target_set_state *state;
	const struct target *pod;
	size_t nr;
};

static int add_container(const struct target_entry *entry, void *arg)
{
	struct pod_walk *walk = arg;
	struct host *host = walk->pod->host;
	struct target *target;
	int ret;

	if (!*host_identify(host, entry->name).container)
		return 0;
	ret = target_new(host, walk->pod->hier, path_of("/%s", entry->name).s,
			 &target);
	walk->nr += !ret;
	return ret == -ENOENT ? 0 : ret ?: add_named(walk->state, target);
}

/* Takes @pod over. It stands for its containers while none has a name. */
static int add_containers(struct target_set_state *state, struct target *pod)
{
	struct pod_walk walk = { state, pod };
	int ret = target_walk(pod, pod->hier, 1, add_container, &walk);

	if (!ret && !walk.nr)
		return add_named(state, pod);
	target_free(pod);
	return ret;
}

static int fill(struct target_set *set, struct host *host,
		const struct selection *selection, struct reason *why)
{
	int ret = 0;

	set->state->max_depth = selection->max_depth;
	set->state->notify_fd = -1;
	for (size_t i = 0; i < selection_count(selection) && !ret; i++) {
		struct target *target = NULL;

		ret = selection_resolve(selection, i, host, &target, why);
		if (ret || !target)
			return ret;
		if (selection->containers &&
		    i >= selection_count(selection) - selection->pods.len)
			ret = add_containers(set->state, target);
		else
			ret = add_named(set->state, target);
	}
	if (!ret)
		ret = target_set_refresh(set, NULL, NULL);
	return reason_if(why, ret, "cannot list cgroups: %m");
}

int target_set_open(struct host *host, const struct selection *selection,
		    struct target_set **out, struct reason *why)
{
	struct target_set *set = calloc(1, sizeof(*set));
	int ret;

	if (set)
		set->state = calloc(1, sizeof(*set->state));
	if (!set || !set->state) {
		free(set);
		return no_memory(why);
	}
	ret = fill(set, host, selection, why);
	if (ret)
		target_set_close(set);
	else
		*out = set;
	return ret;
}

void target_set_close(struct target_set *set)
{
	struct target_set_state *state;

	if (!set)
		return;
	state = set->state;
	for (size_t i = 0; i < state->listed.nr; i++)
		discard(state, state->listed.items[i]);
	for (size_t i = 0; i < state->fresh.nr; i++)
		discard(state, state->fresh.items[i]);
	if (state->notify_fd >= 0)
		close(state->notify_fd);
	free(state->named.items);
	free(state->listed.items);
	free(state->next.items);
	free(state->fresh.items);
	free(state);
	free(set);
}
