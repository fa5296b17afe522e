// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "intp/backend.h"
#include "intp/perf.h"

struct perf_group {
	int fds[PERF_GROUP_MAX];
	size_t nr;
	double scale;
	struct perf_reading last;
};

static int open_attr(struct perf_event_attr *attr,
		     const struct perf_place *place, int leader)
{
	bool by_cgroup = place->cgroup_fd >= 0;
	pid_t pid = by_cgroup ? place->cgroup_fd : place->tid ?: -1;
	unsigned long flags = PERF_FLAG_FD_CLOEXEC |
			      (by_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	long fd = syscall(SYS_perf_event_open, attr, pid, place->cpu, leader,
			  flags);

	return fd < 0 ? -errno : (int)fd;
}

static int open_event(const struct perf_spec *spec,
		      const struct perf_place *place, int leader)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = spec->type,
		.config = spec->config[0],
		.config1 = spec->config[1],
		.config2 = spec->config[2],
		.read_format = PERF_FORMAT_GROUP |
			       PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = leader == -1,
		.inherit = place->tid != 0,
		.inherit_thread = place->tid && !place->children,
		.exclude_kernel = place->user_only,
		.exclude_hv = place->user_only,
	};
	int fd = open_attr(&attr, place, leader);

	/* CPUs times events soon passes the usual soft limit of 1,024. */
	if (fd == -EMFILE) {
		file_raise_limit();
		fd = open_attr(&attr, place, leader);
	}
	if (fd == -EINVAL && attr.inherit_thread) {
		attr.inherit_thread =
			0; /* before Linux 5.13: child processes count too */
		fd = open_attr(&attr, place, leader);
	}
	return fd;
}

static void close_group(struct perf_group *group)
{
	while (group->nr)
		close(group->fds[--group->nr]);
}

static int open_group(struct perf_group *group, const struct perf_spec *specs,
		      size_t nr, const struct perf_place *place)
{
	*group = (struct perf_group){ .scale = specs[0].scale };
	for (size_t i = 0; i < nr; i++) {
		int fd = open_event(&specs[i], place, i ? group->fds[0] : -1);

		if (fd < 0)
			return fd;
		group->fds[group->nr++] = fd;
	}
	return ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE,
		     PERF_IOC_FLAG_GROUP) ?
		       -errno :
		       0;
}

int perf_set_add(struct perf_set *set, const struct perf_spec *specs, size_t nr,
		 const struct perf_place *place)
{
	int err = array_reserve(set->groups, set->cap, set->nr + 1);

	if (err)
		return err;
	err = open_group(&set->groups[set->nr], specs, nr, place);
	if (err)
		close_group(&set->groups[set->nr]);
	else
		set->nr++;
	return err;
}

void perf_window_add(struct perf_window *window,
		     const struct perf_reading *prev,
		     const struct perf_reading *curr, double scale)
{
	uint64_t enabled = curr->enabled_ns - prev->enabled_ns;
	uint64_t running = curr->running_ns - prev->running_ns;
	bool fell = curr->enabled_ns < prev->enabled_ns ||
		    curr->running_ns < prev->running_ns;

	for (size_t i = 0; i < PERF_GROUP_MAX; i++)
		fell |= curr->counts[i] < prev->counts[i];
	if (fell || (enabled && !running)) {
		window->nr_missed++;
		return;
	}
	window->nr_counted++;
	/* A cgroup's times can stand still, as it counts, until its task switches. */
	if (running)
		scale *= (double)enabled / (double)running;
	window->enabled_ns += enabled;
	window->running_ns += running;
	/* In floating point: count times ns overflows 64 bits within seconds. */
	for (size_t i = 0; i < PERF_GROUP_MAX; i++)
		window->counts[i] +=
			(double)(curr->counts[i] - prev->counts[i]) * scale;
}

void perf_set_read(struct perf_set *set, struct perf_window *window)
{
	memset(window, 0, sizeof(*window));
	array_for_each(group, set->groups, set->nr) {
		struct perf_reading now = { 0 };

		/* An event in the error state reads as an empty file. */
		if (read(group->fds[0], &now, sizeof(now)) <= 0 ||
		    now.nr != group->nr) {
			window->nr_missed++;
			continue;
		}
		if (set->unscaled)
			now.enabled_ns = now.running_ns;
		perf_window_add(window, &group->last, &now, group->scale);
		group->last = now;
	}
}

void perf_set_close(struct perf_set *set)
{
	for (size_t i = 0; i < set->nr; i++)
		close_group(&set->groups[i]);
	free(set->groups);
	memset(set, 0, sizeof(*set));
}

bool perf_window_check(const struct perf_window *window, struct metric_value *v)
{
	unsigned int groups = window->nr_counted + window->nr_missed;

	if (window->nr_missed && !window->running_ns) {
		backend_note(
			v,
			"not counted: other perf users held the counters for this whole window");
		return false;
	}
	if (window->nr_missed)
		backend_degrade(v, "%u of %u counters were not scheduled",
				window->nr_missed, groups);
	else if ((double)window->running_ns < 0.99 * (double)window->enabled_ns)
		backend_degrade(
			v, "multiplexed: scaled up from %.0f%% of the time",
			100 * (double)window->running_ns /
				(double)window->enabled_ns);
	return true;
}

int perf_probe(void)
{
	const struct perf_spec spec = { PERF_TYPE_SOFTWARE,
					{ PERF_COUNT_SW_DUMMY } };
	const struct perf_place place = { .cpu = sched_getcpu(),
					  .cgroup_fd = -1 };
	int fd = open_event(&spec, &place, -1);

	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}
