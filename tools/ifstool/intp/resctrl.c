// SPDX-License-Identifier: GPL-2.0-only
#include <sys/file.h>
#include <sys/stat.h>

#include "intp/backend.h"
#include "util/parse.h"

#define PREFIX "ifstool-"
#define FOLLOW_NS NSEC_PER_SEC
#define LOCK_TRIES 20
#define LOCK_PAUSE_US 10000
#define MAX_PASSES 4 /* a thread that is not yet moved can start another */

struct mon_group {
	char *control; /* the control group's path */
	char *path; /* ours below it, or NULL while there is none */
	int lock_fd;
};

struct loan {
	pid_t tid;
	char *lender; /* the path of the group that it was taken from */
};

struct resctrl {
	const struct metric_target *subject;
	bool take;
	int root_fd;
	struct mon_group *group;
	size_t nr_groups, group_cap;
	struct loan *loan;
	size_t nr_loans, loan_cap;
	uint64_t follow_due_ns;
	struct resctrl_cover cover;
	int err; /* behind cover.why */
	struct buffer buf;
};

/* The convention among resctrl's users. A stuck holder must not stall us. */
static int lock_root(const struct resctrl *r)
{
	for (int i = 0; i < LOCK_TRIES; i++) {
		if (!flock(r->root_fd, LOCK_EX | LOCK_NB))
			return 0;
		usleep(LOCK_PAUSE_US);
	}
	return -EAGAIN;
}

/* Returns a descriptor that holds the group's lock, or -1. */
static int lock_group(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB)) {
		close(fd);
		return -1;
	}
	return fd;
}

static void sweep(const char *control)
{
	for_each_path(group, control, "mon_groups/" PREFIX "[0-9]*") {
		int fd = lock_group(group.path);

		if (fd < 0)
			continue;
		rmdir(group.path);
		close(fd);
	}
}

static void add_control(struct resctrl *r, const char *control)
{
	char *copy;

	for (size_t i = 0; i < r->nr_groups; i++)
		if (!strcmp(r->group[i].control, control))
			return;
	if (access(path_of("%s/mon_data", control).s, F_OK) ||
	    array_reserve(r->group, r->group_cap, r->nr_groups + 1))
		return;
	copy = strdup(control);
	if (copy)
		r->group[r->nr_groups++] =
			(struct mon_group){ .control = copy };
}

static void remove_ours(struct mon_group *group)
{
	if (!group->path)
		return;
	rmdir(group->path);
	close(group->lock_fd);
	free(group->path);
	group->path = NULL;
}

static void list_controls(struct resctrl *r)
{
	struct path root = sysroot_path(RESCTRL_DIR);
	size_t kept = 0;

	array_for_each(group, r->group, r->nr_groups) {
		if (!access(group->path ?: group->control, F_OK)) {
			r->group[kept++] = *group;
			continue;
		}
		remove_ours(group);
		free(group->control);
	}
	r->nr_groups = kept;
	add_control(r, root.s);
	for_each_path(control, root.s, "*")
		add_control(r, control.path);
}

/* Appends the threads of the group at @path, and sorts. */
static int read_tasks(struct resctrl *r, const char *path, struct tids *tids)
{
	int err = file_read(path_of("%s/tasks", path).s, &r->buf);
	uint64_t tid;

	for (const char *p = r->buf.data; !err && !parse_u64_prefix(&p, &tid);
	     p += !!*p)
		err = tids_add(tids, (pid_t)tid);
	tids_sort(tids);
	return err;
}

static int move_thread(pid_t tid, const char *path)
{
	return file_write(path_of("%s/tasks", path).s,
			  short_text("%d\n", tid).s);
}

/* The kernel words its refusals in info/last_cmd_status. */
static int refused(struct resctrl *r, int err, const char *action)
{
	const char *remedy =
		err == -ENOSPC ?
			"; no RMID is free: remove unused groups from mon_groups" :
		err == -EBUSY  ? "; freed RMIDs are still draining" :
		err == -EACCES ? "; it needs root" :
				 "";
	const char *cause = strerror(-err);

	if (err != -EACCES &&
	    !file_read(sysroot_path(RESCTRL_DIR "/info/last_cmd_status").s,
		       &r->buf)) {
		r->buf.data[strcspn(r->buf.data, "\n")] = '\0';
		if (*r->buf.data && strcmp(r->buf.data, "ok") != 0)
			cause = r->buf.data;
	}
	r->err = err;
	return reason_set(&r->cover.why, err, "cannot %s: %s%s", action, cause,
			  remedy);
}

static int make_ours(struct resctrl *r, struct mon_group *group)
{
	static unsigned int serial;
	struct path path;
	int err;

	do {
		path = path_of("%s/mon_groups/" PREFIX "%d-%u", group->control,
			       getpid(), serial++);
		err = mkdir(path.s, 0755) ? -errno : 0;
	} while (err == -EEXIST);
	if (err)
		return refused(r, err, "make a monitoring group");
	group->lock_fd = lock_group(path.s);
	group->path = strdup(path.s);
	if (group->path)
		return 0;
	rmdir(path.s);
	close(group->lock_fd);
	return -ENOMEM;
}

static void note_loan(struct resctrl *r, pid_t tid, const char *lender)
{
	array_push(r->loan, r->nr_loans, r->loan_cap,
		   (struct loan){ tid, strdup(lender) });
}

static bool give_back(struct resctrl *r, pid_t tid)
{
	for (size_t i = 0; i < r->nr_loans; i++) {
		struct loan loan = r->loan[i];
		bool returned;

		if (loan.tid != tid)
			continue;
		r->loan[i] = r->loan[--r->nr_loans];
		returned = loan.lender && !move_thread(tid, loan.lender);
		free(loan.lender);
		return returned;
	}
	return false;
}

/* Moves the threads in both lists into our group. Returns how many it moved. */
static size_t admit(struct resctrl *r, struct mon_group *group,
		    const struct tids *wanted, const struct tids *candidates,
		    const char *lender)
{
	size_t moved = 0;

	for (size_t i = 0; i < candidates->nr; i++) {
		pid_t tid = candidates->tid[i];
		int err;

		if (!tids_has(wanted, tid))
			continue;
		if (lender && !r->take) {
			r->err = reason_set(
				&r->cover.why, -EEXIST,
				"threads are in another tool's group, %s; --resctrl-take borrows them",
				lender);
			break;
		}
		if (!group->path && make_ours(r, group))
			break;
		err = move_thread(tid, group->path);
		if (err && err != -ESRCH)
			refused(r, err, "move a thread to our group");
		if (!err && lender)
			note_loan(r, tid, lender);
		moved += !err;
	}
	return moved;
}

static void subtract(struct tids *from, const struct tids *tids)
{
	size_t kept = 0;

	for (size_t i = 0; i < from->nr; i++)
		if (!tids_has(tids, from->tid[i]))
			from->tid[kept++] = from->tid[i];
	from->nr = kept;
}

/* A control group's tasks include those of its monitoring groups. */
static size_t admit_from(struct resctrl *r, struct mon_group *group,
			 const struct tids *wanted)
{
	struct tids unclaimed = {}, claimed = {};
	size_t moved = 0;
	int err = read_tasks(r, group->control, &unclaimed);

	for_each_path(other, group->control, "mon_groups/*") {
		claimed.nr = 0;
		/* With an unread group, any thread might be another tool's. */
		err = err ?: read_tasks(r, other.path, &claimed);
		subtract(&unclaimed, &claimed);
		if (!err &&
		    (!group->path || strcmp(other.path, group->path) != 0))
			moved += admit(r, group, wanted, &claimed, other.path);
	}
	if (err)
		refused(r, err, "read a group's tasks");
	else
		moved += admit(r, group, wanted, &unclaimed, NULL);
	free(unclaimed.tid);
	free(claimed.tid);
	return moved;
}

/* Writing to the control group that a thread is in already keeps its allocation. */
static void dismiss(struct resctrl *r, const struct mon_group *group,
		    const struct tids *members, const struct tids *wanted)
{
	for (size_t i = 0; i < members->nr; i++) {
		pid_t tid = members->tid[i];

		if (tid > 0 && !tids_has(wanted, tid) && !give_back(r, tid))
			move_thread(tid, group->control);
	}
}

/* Returns how many threads it moved in. */
static size_t follow_once(struct resctrl *r)
{
	struct tids *members = calloc(r->nr_groups + 1, sizeof(*members));
	struct tids wanted = {};
	size_t moved = 0;
	bool listed;

	if (!members)
		return 0;
	/* Members first: a thread born in between must not look like a leaver. */
	for (size_t i = 0; i < r->nr_groups; i++)
		if (r->group[i].path)
			read_tasks(r, r->group[i].path, &members[i]);
	listed = !subject_threads(r->subject, &wanted);
	r->cover.nr_threads = wanted.nr;
	for (size_t i = 0; i < r->nr_groups; i++) {
		if (listed)
			dismiss(r, &r->group[i], &members[i], &wanted);
		subtract(&wanted, &members[i]);
		free(members[i].tid);
	}
	for (size_t i = 0; i < r->nr_groups && moved < wanted.nr; i++)
		moved += admit_from(r, &r->group[i], &wanted);
	/* With no refusal, a thread that no group lists has just ended. */
	r->cover.nr_covered = r->cover.nr_threads -
			      (r->err ? sub_or_zero(wanted.nr, moved) : 0);
	free(wanted.tid);
	free(members);
	return moved;
}

static void follow(struct resctrl *r, bool first)
{
	bool host = subject_is_host(r->subject);

	r->follow_due_ns = clock_mono_ns() + FOLLOW_NS;
	list_controls(r);
	if (host && !first)
		return;
	if (lock_root(r)) {
		reason_set(&r->cover.why, 0,
			   "another program holds the lock on " RESCTRL_DIR);
		return;
	}
	for (size_t i = 0; i < r->nr_groups; i++)
		sweep(r->group[i].control);
	for (int pass = 0; pass < MAX_PASSES && !host; pass++) {
		r->err = 0;
		r->cover.why.text[0] = '\0';
		if (!follow_once(r))
			break;
	}
	flock(r->root_fd, LOCK_UN);
}

const struct resctrl_cover *resctrl_follow(struct resctrl *r)
{
	if (clock_mono_ns() >= r->follow_due_ns)
		follow(r, false);
	return &r->cover;
}

int resctrl_open(struct resctrl **out, const struct metric_target *subject,
		 bool take, struct reason *why)
{
	struct resctrl *r = calloc(1, sizeof(*r));
	int err;

	if (!r)
		return no_memory(why);
	r->subject = subject;
	r->take = take;
	r->root_fd = open(sysroot_path(RESCTRL_DIR).s,
			  O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (r->root_fd < 0)
		refused(r, -errno, "open " RESCTRL_DIR);
	else
		follow(r, true);
	/* A later round can still succeed once RMIDs have drained. */
	if (!r->err || r->err == -EBUSY || r->cover.nr_covered) {
		*out = r;
		return 0;
	}
	err = reason_set(why, r->err, "%s", r->cover.why.text);
	resctrl_close(r);
	return err;
}

const char *resctrl_group(const struct resctrl *r, size_t index)
{
	array_for_each(group, r->group, r->nr_groups) {
		const char *path = subject_is_host(r->subject) ?
					   group->control :
					   group->path;

		if (path && !index--)
			return path;
	}
	return NULL;
}

void resctrl_close(struct resctrl *r)
{
	struct tids members = {};

	if (!r)
		return;
	/* Without the lock too: a leaked RMID is the greater harm. */
	if (!subject_is_host(r->subject) && resctrl_group(r, 0))
		lock_root(r);
	for (size_t i = 0; i < r->nr_groups; i++) {
		members.nr = 0;
		if (r->nr_loans && r->group[i].path)
			read_tasks(r, r->group[i].path, &members);
		for (size_t t = 0; t < members.nr; t++)
			give_back(r, members.tid[t]);
		remove_ours(&r->group[i]);
		free(r->group[i].control);
	}
	while (r->nr_loans)
		free(r->loan[--r->nr_loans].lender);
	if (r->root_fd >= 0)
		close(r->root_fd);
	buffer_free(&r->buf);
	free(members.tid);
	free(r->loan);
	free(r->group);
	free(r);
}
