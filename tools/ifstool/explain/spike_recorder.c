// SPDX-License-Identifier: GPL-2.0-only

#include "explain/explain.h"
#include "explain/spike_recorder.h"

/* For the time before a spike, and as much again for the time after it. */
#define RING_BYTES ((size_t)32 << 20)

/* A trigger reports an event up to this long after it was counted. */
#define TRIGGER_LAG_NS (200 * NSEC_PER_MSEC)

/* Readings, by index: a capture, and the spike within it. */
struct cut {
	size_t first, spike_from, spike_to, last;
};

static struct cut find_cut(struct spike_recorder *f)
{
	const struct trigger_spec *spec = &f->fired->spec;
	struct ring *h = &f->ring;
	struct cut cut = { .last = h->len - 1 };
	uint64_t low_ns, start_ns;

	if (spec->window_ns) {
		cut.spike_to =
			min_u64(ring_index(h, f->fired_ns - 1) + 1, cut.last);
		cut.spike_from = ring_index(h, sub_or_zero(f->fired_ns,
							   spec->window_ns));
	} else {
		start_ns = sub_or_zero(f->fired_ns, TRIGGER_LAG_NS);
		cut.spike_to = ring_longest(
			h, spec->cat, ring_index(h, start_ns) + 1, &low_ns);
		/* No event that long has ended, so it is still going on. */
		if (low_ns < spec->min_ns / 2 &&
		    ring_has_open_wait(h, spec->cat, cut.last))
			cut.spike_to = cut.last;
		cut.spike_from = cut.spike_to - 1;
		while (ring_has_open_wait(h, spec->cat, cut.spike_from))
			cut.spike_from--;
	}
	start_ns = sub_or_zero(f->fired_ns, f->plan->before_ns);
	cut.first = min_u64(ring_index(h, start_ns), cut.spike_from);
	return cut;
}

static uint64_t offset_ns(const struct spike_recorder *f, const struct cut *cut,
			  size_t index)
{
	return f->ring.reading[index]->mono_ns -
	       f->ring.reading[cut->first]->mono_ns;
}

static int describe(const struct spike_recorder *f, const struct cut *cut,
		    struct meta *meta)
{
	meta_copy(meta, f->plan->meta);
	meta_copy(meta, &f->containers);
	meta_text(meta, META_TRIGGER, f->fired->text);
	meta_text(meta, META_SPIKE_CATEGORY, category_name(f->fired->spec.cat));
	meta_u64(meta, META_SPIKE_FROM, offset_ns(f, cut, cut->spike_from));
	return meta_u64(meta, META_SPIKE_TO, offset_ns(f, cut, cut->spike_to));
}

static int write_cut(struct spike_recorder *f, const struct cut *cut,
		     struct path *path, struct reason *why)
{
	struct meta meta = {};
	const struct spike_capture capture = {
		f->cgroup,
		f->ring.reading[cut->spike_to]->wall_ns,
		&meta,
		f->ring.reading + cut->first,
		cut->last - cut->first + 1,
	};
	int err = describe(f, cut, &meta) ?
			  no_memory(why) :
			  spike_folder_save(&f->plan->folder, &capture, path,
					    why);

	meta_free(&meta);
	return err;
}

/* Halves the time on each side of the spike; false if there is none left. */
static bool narrow(struct cut *cut)
{
	size_t before = cut->spike_from - cut->first,
	       after = cut->last - cut->spike_to;

	cut->first = cut->spike_from - before / 2;
	cut->last = cut->spike_to + after / 2;
	return before || after;
}

/* The line that explain will give for the file. */
static void tell_verdict(const struct spike_recorder *f, const struct cut *cut)
{
	static const struct verdict_limits limits = VERDICT_DEFAULTS;
	struct snapshot *const *reading = f->ring.reading;
	struct snapshot delta = {};
	struct evidence ev = { f->cgroup };
	struct verdict verdict;
	char line[2048];

	int err = 0;

	evidence_mark(&ev, f->fired->spec.cat,
		      offset_ns(f, cut, cut->spike_from),
		      offset_ns(f, cut, cut->spike_to));
	for (size_t i = cut->first + 1; !err && i <= cut->last; i++)
		err = snapshot_delta(&delta, reading[i], reading[i - 1]) ?:
			      evidence_add(&ev, &delta, offset_ns(f, cut, i));
	verdict_reach(&verdict, &ev, &limits);
	if (!err)
		msg_info("%s", text_safe(line, sizeof(line),
					 verdict_headline(&verdict, f->cgroup,
							  &f->containers)
						 .s));
	snapshot_free(&delta);
	evidence_free(&ev);
}

static void save(struct spike_recorder *f)
{
	uint64_t removed = f->plan->folder.removed;
	struct cut cut = find_cut(f);
	struct reason why;
	struct path path;
	int err = write_cut(f, &cut, &path, &why);

	if (err == -EFBIG)
		msg_warn("%s; keeping less time around the spike", why.text);
	while (err == -EFBIG && narrow(&cut))
		err = write_cut(f, &cut, &path, &why);
	tell_verdict(f, &cut);
	if (f->plan->folder.removed > removed)
		msg_info("removed the oldest %" PRIu64
			 " to stay under --max-disk",
			 f->plan->folder.removed - removed);
	if (err) {
		msg_error("the spike was not saved: %s", why.text);
		f->plan->failed++;
	} else {
		puts(path.s);
		fflush(stdout);
		f->plan->saved++;
	}
	f->saved_ns = f->ring.reading[f->ring.len - 1]->mono_ns;
	f->fired = NULL;
	meta_free(&f->containers);
}

static void warn_full(struct spike_recorder *f)
{
	if (!f->warned)
		msg_warn(
			"the history of %s is at its limit of memory, so captures will be shorter; raise -i, or use --metrics none",
			f->cgroup);
	f->warned = true;
}

int spike_record(struct spike_recorder *f, const struct snapshot *reading)
{
	uint64_t keep_ns = max_u64(f->plan->before_ns, TRIGGER_MAX_WINDOW_NS) +
			   TRIGGER_LAG_NS;
	bool full;

	if (ring_push(&f->ring, reading))
		return -ENOMEM;
	if (!f->fired) {
		if (!ring_trim(&f->ring, sub_or_zero(reading->mono_ns, keep_ns),
			       RING_BYTES))
			warn_full(f);
		return 0;
	}
	full = f->ring.bytes > 2 * RING_BYTES;
	if (full)
		warn_full(f);
	/* Blame can lag the event too, so even "--after 0" waits for it. */
	if (full || reading->mono_ns >= f->fired_ns + max_u64(f->plan->after_ns,
							      TRIGGER_LAG_NS))
		save(f);
	return 0;
}

bool spike_shows(struct spike_recorder *f, const struct trigger_spec *spec)
{
	struct ring *h = &f->ring;
	uint64_t ns;

	if (h->len < 2 || h->reading[h->len - 1]->mono_ns == f->saved_ns)
		return false;
	if (spec->window_ns)
		ns = ring_growth(h, spec->cat, spec->window_ns, f->saved_ns);
	else
		ns = ring_last_event_most(h, spec->cat);
	return ns >= spec->min_ns;
}

bool spike_fire(struct spike_recorder *f, const struct spike_trigger *trigger,
		uint64_t now_ns)
{
	if (f->fired)
		return false;
	f->fired = trigger;
	f->fired_ns = now_ns;
	msg_info("%s fired in %s", trigger->text, f->cgroup);
	return true;
}

void spike_recorder_close(struct spike_recorder *f)
{
	if (f->fired && f->ring.len > 1)
		save(f);
	ring_free(&f->ring);
	meta_free(&f->containers);
}
