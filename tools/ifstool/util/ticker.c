// SPDX-License-Identifier: GPL-2.0-only
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include "util/ticker.h"

int ticker_catch(struct ticker *t, int signal)
{
	int fd;

	sigaddset(&t->caught, signal);
	sigprocmask(SIG_BLOCK, &t->caught, NULL);
	fd = signalfd(t->signal_fd, &t->caught, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		return -errno;
	t->signal_fd = fd;
	return 0;
}

int ticker_open(struct ticker *t, uint64_t interval_ns, uint64_t duration_ns,
		struct reason *why)
{
	uint64_t now = clock_mono_ns();
	struct sigaction hangup;
	int err;

	*t = (struct ticker){
		.start_ns = now,
		.interval_ns = interval_ns,
		.end_ns = duration_ns ? now + duration_ns : 0,
		.next_ns = interval_ns ? now + interval_ns : UINT64_MAX,
		.signal_fd = -1,
		.open = true,
	};
	pipe_guard_stdio();
	pipe_set_end(t->end_ns);
	sigprocmask(SIG_BLOCK, NULL, &t->saved_mask);
	sigemptyset(&t->caught);
	sigaddset(&t->caught, SIGINT);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&t->caught, SIGHUP);
	t->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	err = t->timer_fd < 0 ? -errno : ticker_catch(t, SIGTERM);
	if (!err)
		return 0;
	ticker_close(t);
	return reason_set(why, err, "cannot set a timer: %m");
}

static int arm(struct ticker *t)
{
	uint64_t ns = min_u64(t->next_ns, t->end_ns ?: UINT64_MAX);
	struct itimerspec when = {};

	if (ns != UINT64_MAX) {
		when.it_value.tv_sec = (time_t)(ns / NSEC_PER_SEC);
		when.it_value.tv_nsec = (long)(ns % NSEC_PER_SEC);
	}
	return timerfd_settime(t->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static int expire(struct ticker *t)
{
	uint64_t now = clock_mono_ns(), late;

	t->ending = t->end_ns && now >= t->end_ns;
	if (t->ending)
		return TICKER_END;
	late = (now - t->next_ns) / t->interval_ns;
	t->missed += late;
	t->next_ns += (late + 1) * t->interval_ns;
	return TICKER_TICK;
}

static int poll_all(struct ticker *t, struct pollfd *all, size_t nr)
{
	struct signalfd_siginfo info;

	all[0] = (struct pollfd){ .fd = t->signal_fd, .events = POLLIN };
	all[1] = (struct pollfd){ .fd = t->timer_fd, .events = POLLIN };
	if (arm(t) || TEMP_FAILURE_RETRY(poll(all, nr, -1)) < 0)
		return -errno;
	if (all[0].revents && read(t->signal_fd, &info, sizeof(info)) > 0) {
		t->signal = (int)info.ssi_signo;
		t->ending = t->signal == SIGINT || t->signal == SIGTERM ||
			    t->signal == SIGHUP;
		if (t->ending)
			pipe_hurry();
		return TICKER_SIGNAL;
	}
	/* A trigger reports once, so its event must not be passed over. */
	for (size_t i = 2; i < nr; i++)
		if (all[i].revents & POLLPRI)
			return TICKER_FD;
	return all[1].revents ? expire(t) : TICKER_FD;
}

static int next_event(struct ticker *t, struct pollfd *fds, size_t nr_fds)
{
	struct pollfd *all = calloc(nr_fds + 2, sizeof(*all));
	int event;

	if (!all)
		return -ENOMEM;
	for (size_t i = 0; i < nr_fds; i++)
		all[i + 2] = fds[i];
	event = poll_all(t, all, nr_fds + 2);
	for (size_t i = 0; i < nr_fds; i++)
		fds[i].revents = all[i + 2].revents;
	free(all);
	return event;
}

int ticker_run(struct ticker *t, int (*fn)(void *ctx, enum ticker_event event),
	       void *ctx, struct reason *why)
{
	int result = 0;

	while (!result && !t->ending) {
		int event = next_event(t, t->fds, t->nr_fds);

		if (event < 0)
			return reason_set(why, event, "cannot wait: %m");
		result = fn(ctx, event);
	}
	return result;
}

void ticker_close(struct ticker *t)
{
	struct signalfd_siginfo info;

	if (!t->open)
		return;

	if (t->signal_fd >= 0) {
		/* A second Ctrl-C must not cut the caller's clean-up short. */
		while (read(t->signal_fd, &info, sizeof(info)) > 0)
			;
		close(t->signal_fd);
	}
	if (t->timer_fd >= 0)
		close(t->timer_fd);
	t->open = false;
	sigprocmask(SIG_SETMASK, &t->saved_mask, NULL);
}
