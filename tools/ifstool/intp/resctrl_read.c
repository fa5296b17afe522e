// SPDX-License-Identifier: GPL-2.0-only
/*
 * mbw and llcocc from resctrl's counters, which come one per group and L3
 * domain.
 */
#include <dirent.h>

#include "intp/backend.h"
#include "util/parse.h"

#define MBM_EVENT "mbm_total_bytes"
#define OCCUPANCY_EVENT "llc_occupancy"
#define CACHE_FILE "/sys/devices/system/cpu/cpu%d/cache/index%d/%s"
#define MAX_CACHES 8

struct baseline {
	char *path;
	struct counter counter;
};

struct resctrl_reader {
	const char *event;
	bool cumulative;
	struct baseline *baseline;
	size_t nr, cap;
	uint64_t l3_bytes; /* of one domain; 0: unknown */
};

struct sum {
	double bytes;
	unsigned int nr_files, nr_valid, nr_fell, nr_domains;
	char word[16]; /* what a file held in place of a number */
};

static int reader_open(struct resctrl_reader *reader,
		       struct metric_context *ctx, struct reason *why)
{
	if (ctx->config->no_resctrl)
		return reason_set(why, -EPERM, "switched off by --no-resctrl");
	if (backend_read(ctx, RESCTRL_DIR "/info/L3_MON/mon_features", NULL))
		return reason_set(
			why, -ENODEV,
			"no monitoring at " RESCTRL_DIR
			"; on a CPU that has it, mount -t resctrl there");
	if (!strstr(ctx->buf.data, reader->event))
		return reason_set(why, -ENODEV, "this CPU has no %s event",
				  reader->event);
	if (subject_has_foreign_ids(&ctx->subject))
		return reason_set(why, -ESRCH, SUBJECT_FOREIGN_IDS);
	if (ctx->resctrl)
		return 0;
	return resctrl_open(&ctx->resctrl, &ctx->subject,
			    ctx->config->resctrl_take, why);
}

static struct counter *find_baseline(struct resctrl_reader *reader,
				     const char *path)
{
	struct baseline *baseline;

	for (size_t i = 0; i < reader->nr; i++)
		if (!strcmp(reader->baseline[i].path, path))
			return &reader->baseline[i].counter;
	if (array_reserve(reader->baseline, reader->cap, reader->nr + 1))
		return NULL;
	baseline = &reader->baseline[reader->nr];
	baseline->path = strdup(path);
	reader->nr += !!baseline->path;
	return baseline->path ? &baseline->counter : NULL;
}

static void add_file(struct resctrl_reader *reader, const char *path,
		     struct buffer *buf, struct sum *sum)
{
	struct counter *base =
		reader->cumulative ? find_baseline(reader, path) : NULL;
	const char *text = file_read(path, buf) ? "nothing" : buf->data;
	double bytes = NAN;
	uint64_t now;

	sum->nr_files++;
	if (parse_u64_prefix(&text, &now)) {
		snprintf(sum->word, sizeof(sum->word), "%.*s",
			 (int)strcspn(text, "\n"), text);
		if (base)
			base->known = false;
	} else if (base) {
		sum->nr_fell += base->known && now < base->last;
		bytes = counter_advance(base, now);
	} else if (!reader->cumulative) {
		bytes = (double)now;
	}
	if (!isnan(bytes)) {
		sum->bytes += bytes;
		sum->nr_valid++;
	}
}

/*
 * Domain ids can be sparse. Their mon_sub_L3 folders repeat them, and are not
 * read.
 */
static void add_group(struct resctrl_reader *reader, const char *group,
		      struct buffer *buf, struct sum *sum)
{
	unsigned int domains = 0;

	for_each_path(domain, group, "mon_data/mon_L3_*") {
		add_file(reader, path_of("%s/%s", domain.path, reader->event).s,
			 buf, sum);
		sum->nr_domains = ++domains;
	}
}

/* Notes in @v what @sum lacks; false if it has no value at all. */
static bool check_sum(const struct sum *sum, const struct resctrl_cover *cover,
		      struct metric_value *v)
{
	if (!sum->nr_files) {
		backend_note(v, "%s",
			     cover->why.text[0] ? cover->why.text :
						  "no thread to monitor yet");
		return false;
	}
	if (sum->nr_fell) {
		backend_note(
			v,
			"a counter fell, so this window only takes a new baseline");
		return false;
	}
	if (sum->nr_valid < sum->nr_files)
		backend_degrade(
			v, "covers %u of %u domain counters: the others %s%s",
			sum->nr_valid, sum->nr_files,
			sum->word[0] ? "read " : "have no baseline yet",
			sum->word);
	if (cover->nr_covered < cover->nr_threads)
		backend_degrade(v, "covers %zu of %zu threads: %s",
				cover->nr_covered, cover->nr_threads,
				cover->why.text);
	return sum->nr_valid;
}

static bool read_sum(struct resctrl_reader *reader, struct metric_context *ctx,
		     struct metric_value *v, struct sum *sum)
{
	const struct resctrl_cover *cover = resctrl_follow(ctx->resctrl);
	const char *group;

	*sum = (struct sum){};
	for (size_t i = 0; (group = resctrl_group(ctx->resctrl, i)); i++)
		add_group(reader, group, &ctx->buf, sum);
	v->of_target = !subject_is_host(&ctx->subject);
	return check_sum(sum, cover, v);
}

static int mbw_open(void *state, struct metric_context *ctx, struct reason *why)
{
	*(struct resctrl_reader *)state =
		(struct resctrl_reader){ MBM_EVENT, .cumulative = true };
	return reader_open(state, ctx, why);
}

static void mbw_read(void *state, struct metric_context *ctx,
		     struct metric_value *v)
{
	struct sum sum;

	backend_set_bandwidth(ctx, v,
			      read_sum(state, ctx, v, &sum) ? sum.bytes : NAN);
}

static void mbw_close(void *state)
{
	struct resctrl_reader *reader = state;

	while (reader->nr)
		free(reader->baseline[--reader->nr].path);
	free(reader->baseline);
}

BACKEND(mbw_resctrl, METRIC_MBW, "resctrl", struct resctrl_reader, mbw_open,
	mbw_read, mbw_close);

static uint64_t read_l3_bytes(struct metric_context *ctx)
{
	int cpu = ctx->nr_cpus ? cpulist_next(&ctx->online, -1) : 0;
	uint64_t level, bytes;

	for (int i = 0; i < MAX_CACHES; i++) {
		if (file_read_u64(sysroot_path(CACHE_FILE, cpu, i, "level").s,
				  &level) ||
		    level != 3 ||
		    file_read(sysroot_path(CACHE_FILE, cpu, i, "size").s,
			      &ctx->buf))
			continue;
		ctx->buf.data[strcspn(ctx->buf.data, "\n")] = '\0';
		if (!parse_size(ctx->buf.data, &bytes))
			return bytes;
	}
	return 0;
}

static int llcocc_open(void *state, struct metric_context *ctx,
		       struct reason *why)
{
	struct resctrl_reader *reader = state;
	int err;

	reader->event = OCCUPANCY_EVENT;
	err = reader_open(reader, ctx, why);
	if (!err)
		reader->l3_bytes = read_l3_bytes(ctx);
	return err;
}

static void llcocc_read(void *state, struct metric_context *ctx,
			struct metric_value *v)
{
	struct resctrl_reader *reader = state;
	struct sum sum;
	uint64_t size;

	if (!read_sum(reader, ctx, v, &sum))
		return;
	v->value = sum.bytes;
	size = ctx->config->llc_bytes ?: reader->l3_bytes * sum.nr_domains;
	if (size)
		v->percent = 100 * sum.bytes / (double)size;
	else
		backend_no_scale(
			v,
			"sysfs does not give the cache's size; give --llc-size-bytes");
}

BACKEND(llcocc_resctrl, METRIC_LLCOCC, "resctrl", struct resctrl_reader,
	llcocc_open, llcocc_read);
