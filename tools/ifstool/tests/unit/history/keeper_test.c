// SPDX-License-Identifier: GPL-2.0-only
/* Hours of a cgroup that loses 1 ms a second, written in no time. */
#include <sys/stat.h>

#include "cgroup/target.h"
#include "history/store.h"
#include "tests/unit/unit.h"

#define START_NS (1700002800 * SECOND_NS) /* a whole hour */
#define BLOCKS_A_MINUTE 12

static struct keeper keeper;
static char dir[32] = "/tmp/ifs-history-XXXXXX";
static int64_t now_ns = START_NS;
static uint64_t seed = 1;

static void remove_dir(void)
{
	for_each_path(file, dir, "*")
		unlink(file.path);
	rmdir(dir);
}

static void begin(uint64_t keep_ns, uint64_t detail_ns, uint64_t max_bytes)
{
	if (!keeper.config.dir)
		ck_assert(mkdtemp(dir) && !atexit(remove_dir));
	keeper_close(&keeper);
	keeper = (struct keeper){ { dir, keep_ns, detail_ns, max_bytes } };
	msg_set_silent(true);
	ck_assert_int_eq(keeper_open(&keeper), 0);
}

static uint64_t folder_bytes(void)
{
	uint64_t bytes = 0;
	struct stat st;

	for_each_path(file, dir, "{/*,/.}")
		bytes += stat(file.path, &st) ? 0 : st.st_size;
	return bytes;
}

/* @padding is that many bytes which do not compress, in merged blocks too. */
static void append(size_t padding, int incidents)
{
	struct history_batch batch = {
		.from_ns = now_ns,
		.to_ns = now_ns + HISTORY_BLOCK_NS,
		.first_ns = now_ns + HISTORY_BLOCK_NS / 2,
		.last_ns = now_ns + HISTORY_BLOCK_NS / 2
	};
	struct snapshot s = { .span_ns = HISTORY_BLOCK_NS };
	struct block_writer w = {};
	struct wire_out facts = {};
	DEFINE_BUFFER(noise);

	while (noise.len < padding)
		buffer_append(&noise,
			      &(uint64_t){ unit_random(&seed) |
					   0x0101010101010101 },
			      8);
	wire_put_text(&facts, "noise");
	wire_put_text(&facts, noise.data ?: "");
	s.cat[CAT_RUNDELAY] = (struct cat_stat){ true, .total_ns = 5000000,
						 .span_ns = s.span_ns };
	block_add_row(&w, block_list(&w, "a", &(struct buffer){}), &s,
		      s.span_ns, s.span_ns);
	block_end_step(&w, s.span_ns);
	ck_assert_int_eq(block_finish(&w, &facts.bytes, &batch.packed), 0);
	while (incidents--)
		incidents_add(
			&batch.incidents,
			&(struct incident){ batch.from_ns, batch.to_ns, 1, 1,
					    phrase("%01500d", incidents).s, "",
					    "", "", "" });
	/* The disk's speed is not what is tested. */
	sqlite3_exec(keeper.store.db, "PRAGMA synchronous = OFF", NULL, NULL,
		     NULL);
	ck_assert_msg(keeper_append(&keeper, &batch) && !keeper.store.err,
		      "at %d s: %s", (int)((now_ns - START_NS) / SECOND_NS),
		      keeper.store.why.text);
	now_ns = batch.to_ns;
	buffer_free(&batch.packed);
	buffer_free(&facts.bytes);
}

static int choose(void *ctx, struct capture_cgroup *cg,
		  const struct snapshot *now, const struct snapshot *delta)
{
	cg->user = cg;
	return 0;
}

/* Between two seconds from the start. */
static struct capture_cgroup *read_range(int from, int to,
					 enum history_grain grain)
{
	struct history_request request = {
		dir,
		{ { MOMENT_DATE, START_NS + from * SECOND_NS },
		  { MOMENT_DATE, START_NS + to * SECOND_NS } },
		.grain = grain
	};
	struct capture capture = {};

	return history_read(&capture, &request, choose, NULL, NULL) ?
		       NULL :
		       capture.cgroup[0];
}

static struct history_survey survey(void)
{
	struct history_survey found = {};
	struct selection all = {};

	ck_assert_int_eq(history_survey(&found,
					&(struct history_request){ dir }, &all,
					NULL),
			 0);
	return found;
}

TEST(any_range_has_the_same_total_at_every_grain)
{
	begin(DAY_NS, DAY_NS, 1 << 30);
	for (int i = 0; i < 130 * BLOCKS_A_MINUTE; i++)
		append(0, 0);
	ck_assert_uint_eq(read_range(0, 7200, HISTORY_COARSEST)->intervals, 2);
	for (int i = 0; i < 20; i++) {
		int from = 5 * (int)(unit_random(&seed) % 400),
		    to = from + 5 + 5 * (int)(unit_random(&seed) % 1100);

		for (int grain = 0; grain <= HISTORY_COARSEST; grain++)
			ck_assert_uint_eq(read_range(from, to, grain)
						  ->sum.cat[CAT_RUNDELAY]
						  .total_ns,
					  (to - from) * NSEC_PER_MSEC);
	}
}

TEST(seconds_outlast_detail_only_around_an_incident)
{
	begin(20 * MINUTE_NS, 2 * MINUTE_NS, 1 << 30);
	for (int i = 0; i < 10 * BLOCKS_A_MINUTE; i++)
		append(0, i == 3 * BLOCKS_A_MINUTE);
	ck_assert_uint_eq(read_range(0, 120, HISTORY_FINEST)->intervals, 2);
	ck_assert_uint_eq(read_range(120, 240, HISTORY_FINEST)->intervals, 24);
	ck_assert_uint_eq(read_range(240, 480, HISTORY_FINEST)->intervals, 4);
	ck_assert_uint_eq(read_range(480, 600, HISTORY_FINEST)->intervals, 24);
	ck_assert_uint_eq(survey().incidents.len, 1);

	for (int i = 0; i < 20 * BLOCKS_A_MINUTE; i++)
		append(0, 0);
	ck_assert_int_eq(survey().from_ns, now_ns - 21 * MINUTE_NS);
	ck_assert_uint_eq(survey().incidents.len, 0);
	ck_assert_ptr_null(read_range(0, 500, HISTORY_FINEST));
}

TEST(the_folder_never_passes_its_size)
{
	struct history_survey found;

	begin(DAY_NS, DAY_NS, 16 << 20);
	for (int i = 0; i < 70 * BLOCKS_A_MINUTE; i++) {
		append(160 << 10, 0);
		ck_assert_uint_le(folder_bytes(), 16 << 20);
	}
	ck_assert(keeper.cut_detail && keeper.cut_keep);
	ck_assert_uint_ge(folder_bytes(), 12 << 20);
	found = survey();
	ck_assert_uint_eq(found.nr_gaps, 0);
	ck_assert_ptr_nonnull(meta_get(&found.meta, META_NOTE "size"));
	ck_assert_uint_eq(read_range(0, 4200, HISTORY_FINEST)->sum.span_ns,
			  now_ns - found.from_ns);

	begin(DAY_NS, DAY_NS, HISTORY_LEAST_BYTES);
	append(1000, 0);
	ck_assert_uint_le(folder_bytes(), HISTORY_LEAST_BYTES);
	ck_assert_int_lt(survey().from_ns, now_ns - 10 * MINUTE_NS);
}

TEST(a_flood_of_incidents_costs_neither_them_nor_their_block)
{
	begin(DAY_NS, DAY_NS, 16 << 20);
	append(0, 1000);
	ck_assert_uint_eq(survey().incidents.len, 1000);
	ck_assert_uint_eq(read_range(0, 5, HISTORY_FINEST)->intervals, 1);
	ck_assert_uint_le(folder_bytes(), 16 << 20);
}
