// SPDX-License-Identifier: GPL-2.0-only
/*
 * netp: (received + sent) / link speed, on the busiest interface of a network
 * namespace. Several namespaces of one subject add up.
 *
 * A namespace is known by the inode of its net/dev, which any user may stat.
 * That file is opened anew each time: an open one keeps the namespace alive.
 */
#include <sys/stat.h>

#include "intp/backend.h"

/* Looking at every thread is slow, so it gets a hundredth of the time. */
#define SURVEY_SHARE 100
#define SURVEY_MAX_S 5
/* Asking for a speed takes the RTNL lock. */
#define LINK_NS (30 * NSEC_PER_SEC)

#define LEFT_OUT \
	"leaves out interfaces that are new or whose counters restarted"

struct netns {
	ino_t id; /* 0: the host's */
	pid_t tid; /* a thread within it; 0: ourselves */
};

struct nic {
	ino_t netns;
	char name[DEVICE_NAME_MAX];
	struct counter rx, tx;
	struct link link;
	uint64_t link_due_ns;
	bool seen;
	double bytes_per_s; /* in this window */
};

struct netp {
	struct netns *netns; /* the subject's own; none: the host's */
	size_t nr_netns, netns_cap;
	struct netns host;
	double survey_due_s; /* from the latest window's end */
	struct nic *nic;
	size_t nr_nics, nic_cap, cursor;
};

/* Under a sysroot, /proc/net would be our own container's. */
static struct path dev_path(pid_t tid)
{
	struct path path = sysroot_path("/proc/%d/net/dev", tid ?: 1);

	if (!tid && (!*sysroot() || access(path.s, R_OK)))
		return sysroot_path("/proc/net/dev");
	return path;
}

static ino_t namespace_of(pid_t tid)
{
	struct stat st;

	return stat(dev_path(tid).s, &st) ? 0 : st.st_ino;
}

static void add_namespace(struct netp *netp, ino_t id, pid_t tid)
{
	for (size_t i = netp->nr_netns; i--;)
		if (netp->netns[i].id == id)
			return;
	array_push(netp->netns, netp->nr_netns, netp->netns_cap,
		   (struct netns){ id, tid });
}

struct nic_survey {
	struct netp *netp;
	ino_t host;
};

/* One thread on the host's network makes the subject's traffic inseparable. */
static int survey_thread(pid_t tid, void *arg)
{
	struct nic_survey *found = arg;
	ino_t id = namespace_of(tid);

	if (id == found->host) {
		found->netp->nr_netns = 0;
		return 1;
	}
	if (id)
		add_namespace(found->netp, id, tid);
	return 0;
}

static void survey(struct netp *netp, const struct metric_target *subject)
{
	struct nic_survey found = { netp, namespace_of(1) ?: namespace_of(0) };
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	double cost_s;

	/* We may be in a container that shares the host's PIDs, not its network. */
	netp->host.tid = found.host != namespace_of(0);
	netp->nr_netns = 0;
	subject_walk_threads(subject, survey_thread, &found);
	cost_s = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / 1e9;
	netp->survey_due_s = fmin(SURVEY_MAX_S, SURVEY_SHARE * cost_s);
}

static bool is_survey_due(const struct netp *netp)
{
	for (size_t i = 0; i < netp->nr_netns; i++)
		if (namespace_of(netp->netns[i].tid) != netp->netns[i].id)
			return true;
	return netp->survey_due_s <= 0;
}

static struct nic *find_nic(struct netp *netp, ino_t netns, const char *name)
{
	struct nic *nic;

	for (size_t n = 0; n < netp->nr_nics; n++) {
		nic = &netp->nic[netp->cursor++ % netp->nr_nics];
		if (nic->netns == netns && !strcmp(nic->name, name))
			return nic;
	}
	if (array_reserve(netp->nic, netp->nic_cap, netp->nr_nics + 1))
		return NULL;
	nic = &netp->nic[netp->nr_nics++];
	*nic = (struct nic){ .netns = netns };
	snprintf(nic->name, sizeof(nic->name), "%s", name);
	return nic;
}

static void advance_nics(struct netp *netp, struct metric_context *ctx,
			 const struct netns *netns)
{
	const struct strings *named = &ctx->config->ifaces;
	uint64_t now = clock_mono_ns();
	struct nic_line line;
	struct nic *nic;

	for (const char *p = ctx->buf.data; proc_parse_nic(&p, &line);) {
		if (named->len ? !strings_has(named, line.name) :
				 !strcmp(line.name, "lo"))
			continue;
		nic = find_nic(netp, netns->id, line.name);
		if (!nic)
			continue;
		nic->seen = true;
		nic->bytes_per_s = (counter_advance(&nic->rx, line.rx_bytes) +
				    counter_advance(&nic->tx, line.tx_bytes)) /
				   ctx->seconds;
		if (now >= nic->link_due_ns) {
			nic->link = link_query(netns->tid, nic->name);
			nic->link_due_ns = now + LINK_NS;
		}
	}
}

static double speed_of(const struct nic *nic, const struct metric_context *ctx)
{
	return ctx->config->nic_bytes_per_s ?: nic->link.bytes_per_s;
}

/* By share of the link where both speeds are known, else by bytes. */
static bool is_busier(const struct nic *a, const struct nic *b,
		      const struct metric_context *ctx)
{
	double speed_a = speed_of(a, ctx), speed_b = speed_of(b, ctx);

	/* On the host, bonds, bridges and veths repeat the physical bytes. */
	if (!a->netns && !ctx->config->ifaces.len &&
	    a->link.physical != b->link.physical)
		return a->link.physical;
	/* One whose counters restarted may have been the busiest. */
	if (isnan(a->bytes_per_s) || isnan(b->bytes_per_s))
		return isnan(a->bytes_per_s) ? b->bytes_per_s == 0 :
					       a->bytes_per_s > 0;
	if (speed_a && speed_b)
		return a->bytes_per_s / speed_a > b->bytes_per_s / speed_b;
	return a->bytes_per_s > b->bytes_per_s ||
	       (a->bytes_per_s == b->bytes_per_s && speed_a);
}

static const struct nic *busiest(const struct netp *netp, ino_t netns,
				 const struct metric_context *ctx)
{
	const struct nic *best = NULL;

	for (const struct nic *nic = netp->nic; nic < netp->nic + netp->nr_nics;
	     nic++)
		if (nic->seen && nic->netns == netns &&
		    (!best || is_busier(nic, best, ctx)))
			best = nic;
	return best;
}

static void add_nic(struct metric_value *v, const struct nic *nic,
		    const struct metric_context *ctx)
{
	double speed = speed_of(nic, ctx);
	bool first = !v->device[0];

	v->value = nic->bytes_per_s + (first ? 0 : v->value);
	v->percent = 100 * nic->bytes_per_s / (speed ?: NAN) +
		     (first ? 0 : v->percent);
	snprintf(v->device, sizeof(v->device), "%s",
		 first ? nic->name : "several");
	if (!speed)
		backend_no_scale(
			v, "the link speed is unknown; give --nic-speed-bps");
	if (v->note[0])
		return;
	if (isnan(nic->bytes_per_s))
		backend_note(v, "%s is new or its counters restarted",
			     nic->name);
	else if (!nic->link.physical && !ctx->config->nic_bytes_per_s)
		backend_degrade(
			v,
			"%s is virtual, and its %g Gbit/s only nominal; give --nic-speed-bps",
			nic->name, speed * 8 / 1e9);
}

static void read_namespace(struct netp *netp, struct metric_context *ctx,
			   const struct netns *netns, struct metric_value *v)
{
	struct path path = dev_path(netns->tid);
	int err = file_read(path.s, &ctx->buf);
	const struct nic *nic;

	if (err) {
		backend_degrade(v, "cannot read %s: %s", path.s,
				strerror(-err));
		return;
	}
	advance_nics(netp, ctx, netns);
	nic = busiest(netp, netns->id, ctx);
	if (!nic)
		return;
	/* Where containers come and go, most windows have a new one. */
	if (!isnan(nic->bytes_per_s) || netp->nr_netns < 2 ||
	    isnan(ctx->seconds))
		add_nic(v, nic, ctx);
	else if (!strstr(v->note, LEFT_OUT))
		backend_degrade(v, LEFT_OUT);
}

static void forget_unseen(struct netp *netp)
{
	size_t kept = 0;

	for (size_t i = 0; i < netp->nr_nics; i++) {
		if (!netp->nic[i].seen)
			continue;
		netp->nic[kept] = netp->nic[i];
		netp->nic[kept++].seen = false;
	}
	netp->nr_nics = kept;
	netp->cursor = 0;
}

static void netp_read(void *state, struct metric_context *ctx,
		      struct metric_value *v)
{
	const struct strings *named = &ctx->config->ifaces;
	struct netp *netp = state;

	if (!isnan(ctx->seconds))
		netp->survey_due_s -= ctx->seconds;
	if (!subject_is_host(&ctx->subject) && is_survey_due(netp))
		survey(netp, &ctx->subject);
	v->of_target = netp->nr_netns;
	if (!netp->nr_netns)
		read_namespace(netp, ctx, &netp->host, v);
	for (size_t i = 0; i < netp->nr_netns; i++)
		read_namespace(netp, ctx, &netp->netns[i], v);
	forget_unseen(netp);
	if (v->device[0] || v->note[0])
		return;
	if (named->len)
		backend_note(
			v,
			"the %s's network has no interface '%s'; see --iface",
			metric_scope(v), named->item[0]);
	else
		backend_note(
			v,
			"the %s's network has only loopback; --iface lo counts that",
			metric_scope(v));
}

static int netp_open(void *state, struct metric_context *ctx,
		     struct reason *why)
{
	return 0;
}

static void netp_close(void *state)
{
	struct netp *netp = state;

	free(netp->netns);
	free(netp->nic);
}

BACKEND(netp_procfs, METRIC_NETP, "procfs", struct netp, netp_open, netp_read,
	netp_close);
