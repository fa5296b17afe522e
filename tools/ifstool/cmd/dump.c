// SPDX-License-Identifier: GPL-2.0-only
/* ifstool dump: a range of the history as a capture. */

#include "cmd/command.h"
#include "feed/feed.h"

struct dump_run {
	struct feed feed;
	struct query query;
	const char *output;
	bool recursive;
	struct capture_writer *writer;
	uint64_t steps;
	size_t early_facts;
};

struct dumped {
	struct rebuilt readings;
	uint64_t step; /* of its latest delta */
};

/* What a reader needs as it goes: the node, and each container's name. */
static int introduce(struct dump_run *d, const struct feed_cgroup *cg)
{
	const struct meta *all = d->feed.meta;
	struct meta facts = {
		meta_find(all, phrase(META_CONTAINER "%s", cg->name).s), 1
	};

	if (!d->early_facts)
		facts = *all;
	if (!facts.item || d->early_facts + facts.len >
				   CAPTURE_MAX_FACTS - FEED_VERBATIM_FACTS)
		return 0;
	d->early_facts += facts.len;
	return capture_write_meta(d->writer, &facts);
}

static int on_sample(void *owner, struct feed_cgroup *cg)
{
	struct dumped *x = cg->user;
	struct dump_run *d = owner;

	x->step = d->steps;
	return cg->delta ? rebuilt_add(&x->readings, d->writer, cg->name,
				       cg->delta) :
			   introduce(d, cg);
}

/* Readings are written a step late. One that got no delta has its last now. */
static int on_step(void *owner)
{
	struct dump_run *d = owner;
	struct feed_cgroup *next;
	int err = 0;

	for (struct feed_cgroup *cg = TAILQ_FIRST(&d->feed.cgroups); cg && !err;
	     cg = next) {
		struct dumped *x = cg->user;

		next = TAILQ_NEXT(cg, link);
		cg->pinned = true;
		if (x->step == d->steps)
			continue;
		err = rebuilt_flush(&x->readings, d->writer, cg->name);
		if (err || !cg->recorded->gone)
			continue;
		err = capture_write_gone(d->writer, cg->name);
		feed_remove(owner, cg);
	}
	d->steps++;
	return err;
}

static void on_release(void *owner, struct feed_cgroup *cg)
{
	rebuilt_free(&((struct dumped *)cg->user)->readings);
}

static int finish(struct dump_run *d)
{
	const struct meta *meta = d->feed.meta;
	const struct meta facts = { meta->item,
				    min_u64(meta->len, FEED_VERBATIM_FACTS) };

	feed_warn_gaps(&d->feed);
	return on_step(d)				     ?:
		       capture_write_meta(d->writer, &facts) ?:
		       capture_write_end(d->writer);
}

static int run_dump(void *arg, int argc, char **argv, struct reason *why)
{
	struct dump_run *d = arg;
	struct feed *feed = arg;
	int err, status;

	if (!d->output)
		return reason_set(why, -EINVAL,
				  "name the capture to write, with -o FILE");
	d->query.capture = d->query.history;
	d->query.selection.max_depth = d->recursive ? TARGET_ANY_DEPTH : 0;
	feed->query = &d->query;
	feed->why = why;
	err = feed_open(feed) ?:
		      capture_create(&d->writer, d->output, NULL, true, why);
	err = err ?: feed_run(feed) ?: finish(d);
	if (!err && capture_output(d->writer)->kept)
		msg_info("kept the earlier %s as %s" OUTPUT_OLD, d->output,
			 d->output);
	status = feed_status(feed);
	err = capture_close(d->writer, why) ?: err;
	feed_close(feed);
	return err ?: status;
}

#define AT(member) offsetof(struct dump_run, member)

static const struct opt options[] = {
	OPT_GROUP(query_history_options, AT(query)),
	OPT_GROUP(query_capture_options, AT(query)),
	{ 'r', "recursive", NULL, opt_flag, AT(recursive),
	  "with -G or --pod, each descendant too" },
	{ 'o', "output", "CSV", opt_string, AT(output),
	  "the capture; .gz compresses, - is standard output" },
	{},
};

static const struct dump_run defaults = {
	.feed = { .flags = FEED_VERBATIM,
		  .user_size = sizeof(struct dumped),
		  .sample = on_sample,
		  .round = on_step,
		  .release = on_release },
	.query.history = HISTORY_DIR,
};

static struct command dump = {
	.name = "dump",
	.summary = "Write a range of the history as a capture, to send or keep",
	.usage = "--from TIME --to TIME -o CSV [OPTION]...",
	.details =
		"Example:\n"
		"  ifstool dump -G shop/db --from 03:10 --to 03:15 -o stall.csv.gz\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(defaults),
	.run = run_dump,
};
COMMAND(dump);
