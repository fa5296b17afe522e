// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/tree.h"

#include <sys/timerfd.h>

#define EVENT_PERIOD_NS (50 * NSEC_PER_MSEC)

static uint64_t period_ns(const struct trigger_spec *spec)
{
	return spec->window_ns / TRIGGER_STEPS ?: EVENT_PERIOD_NS;
}

static int open_timer(uint64_t ns)
{
	struct timespec period = { (time_t)(ns / NSEC_PER_SEC),
				   (long)(ns % NSEC_PER_SEC) };
	struct itimerspec timer = { period, period };
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	timerfd_settime(fd, 0, &timer, NULL);
	return fd;
}

int bpf_trigger_add(struct bpf_trigger **list, const struct trigger_spec *spec,
		    uint64_t total_ns)
{
	struct bpf_trigger *trigger = malloc(sizeof(*trigger));
	int fd = trigger ? open_timer(period_ns(spec)) : -ENOMEM;

	if (fd < 0) {
		free(trigger);
		return fd;
	}
	*trigger = (struct bpf_trigger){
		.next = *list,
		.spec = *spec,
		.timer_fd = fd,
		.looks = 1,
		.look = { { clock_mono_ns(), total_ns } },
	};
	*list = trigger;
	return 0;
}

void bpf_trigger_event(struct bpf_trigger *list, int cat, uint64_t from_ns,
		       uint64_t ns)
{
	for (; list; list = list->next)
		if (list->spec.cat == cat && ns >= list->spec.min_ns &&
		    (from_ns < list->spec.min_ns || !list->seasoned)) {
			list->passed = true;
			list->seasoned = true;
		}
}

/*
 * The growth since the oldest look within the window. If the reader was held
 * up for longer than that, the window gets its share of the growth since.
 */
static uint64_t window_growth(const struct bpf_trigger *trigger,
			      uint64_t now_ns, uint64_t total_ns)
{
	uint64_t window_ns = trigger->spec.window_ns;
	uint64_t reach_ns = window_ns + period_ns(&trigger->spec) / 2;
	unsigned int back = min_u64(trigger->looks, TRIGGER_STEPS);
	const struct trigger_look *from;

	do {
		from = &trigger->look[(trigger->looks - back) % TRIGGER_STEPS];
		if (now_ns - from->at_ns <= reach_ns)
			return total_ns - from->total_ns;
	} while (--back);
	return (uint64_t)((double)(total_ns - from->total_ns) *
			  (double)window_ns / (double)(now_ns - from->at_ns));
}

bool bpf_trigger_look(struct bpf_trigger *trigger, uint64_t now_ns,
		      uint64_t total_ns)
{
	bool fired = trigger->passed;

	trigger->passed = false;
	if (!trigger->spec.window_ns)
		return fired;
	fired = window_growth(trigger, now_ns, total_ns) >=
		trigger->spec.min_ns;
	if (fired)
		trigger->looks = 0;
	trigger->look[trigger->looks++ % TRIGGER_STEPS] =
		(struct trigger_look){ now_ns, total_ns };
	return fired;
}

void bpf_trigger_free(struct bpf_trigger **list)
{
	while (*list) {
		struct bpf_trigger *trigger = *list;

		*list = trigger->next;
		close(trigger->timer_fd);
		free(trigger);
	}
}
