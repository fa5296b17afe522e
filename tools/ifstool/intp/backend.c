// SPDX-License-Identifier: GPL-2.0-only

#include "intp/backend.h"

int backend_read(struct metric_context *ctx, const char *path,
		 struct reason *why)
{
	struct path full = sysroot_path("%s", path);
	int err = file_read(full.s, &ctx->buf);

	return reason_if(why, err, "cannot read %s: %m", full.s);
}

int backend_read_ticks(struct metric_context *ctx, struct cpu_ticks *ticks,
		       struct reason *why)
{
	int err = backend_read(ctx, "/proc/stat", why);

	if (!err && proc_parse_stat(ctx->buf.data, ticks))
		return reason_set(why, -EBADMSG,
				  "%s/proc/stat does not start with a cpu line",
				  sysroot());
	return err;
}

void backend_set_cpu_time(const struct metric_context *ctx,
			  struct metric_value *v, double ns)
{
	v->value = ns / 1e9 / ctx->seconds;
	if (!ctx->nr_cpus)
		backend_note(v, "the number of online CPUs is unknown");
	else if (!isnan(v->value))
		/* A running task's time is brought up to date only at a tick. */
		v->percent = fmin(100, 100 * v->value / ctx->nr_cpus);
}

void backend_set_cpu_share(struct metric_value *v,
			   const struct cpu_ticks *delta, double share)
{
	v->percent = 100 * share;
	if (delta->nr_cpus)
		v->value = share * delta->nr_cpus;
}

void backend_set_bandwidth(const struct metric_context *ctx,
			   struct metric_value *v, double bytes)
{
	v->value = bytes / ctx->seconds;
	if (ctx->config->mem_bytes_per_s)
		v->percent = 100 * v->value / ctx->config->mem_bytes_per_s;
	else
		backend_no_scale(
			v,
			"the peak memory bandwidth is unknown; give --mem-bw-max-bps");
}

double counter_advance(struct counter *counter, uint64_t now)
{
	double rise = NAN;

	if (counter->known && now >= counter->last)
		rise = (double)(now - counter->last);
	*counter = (struct counter){ now, true };
	return rise;
}

void backend_note(struct metric_value *v, const char *fmt, ...)
{
	size_t len = strlen(v->note);

	if (len + sizeof("; ") >= sizeof(v->note))
		return;
	if (len)
		len = stpcpy(v->note + len, "; ") - v->note;
	format_args(v->note + len, sizeof(v->note) - len, fmt);
}

void backend_no_scale(struct metric_value *v, const char *why)
{
	if (!v->no_scale)
		backend_note(v, "%s", why);
	v->no_scale = why;
}

bool strings_has(const struct strings *list, const char *text)
{
	for (size_t i = 0; i < list->len; i++)
		if (!strcmp(list->item[i], text))
			return true;
	return false;
}
