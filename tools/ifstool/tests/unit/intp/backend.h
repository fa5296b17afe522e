/* SPDX-License-Identifier: GPL-2.0-only */
/* Drives one backend over a made-up sysroot, in windows of exactly one second. */
#ifndef TESTS_UNIT_SOURCE_BACKEND_H
#define TESTS_UNIT_SOURCE_BACKEND_H

#include <math.h>
#include <unistd.h>

#include "intp/backend.h"
#include "tests/unit/mock_tree.h"

static struct metrics_config config;
static struct metric_context ctx = { .config = &config, .nr_cpus = 4 };
static const struct metric_backend *backend;
static struct metric_value v;
static struct host *host;
static void *state;

static inline void begin(void)
{
	host = tree_open();
}

static inline void end(void)
{
	tree_close(host);
}

/* Makes the cgroup "a", with these threads, the subject. */
static inline void use_cgroup(const char *threads)
{
	struct reason error;
	struct target *cgroup;

	tree_write(CG "/a/cgroup.threads", "%s", threads);
	ck_assert_int_eq(target_find(host, "a", &cgroup, &error), 0);
	ck_assert_int_eq(subject_open(&ctx.subject, cgroup, NULL, 0), 0);
}

/* Reads into v. */
static inline void window(void)
{
	metric_clear(&v);
	subject_refresh(&ctx.subject, &ctx.buf);
	backend->read(state, &ctx, &v);
	ctx.seconds = 1;
}

static inline void start(const struct metric_backend *chosen)
{
	struct reason why = { "" };

	backend = chosen;
	state = calloc(1, backend->state_size + 1);
	ck_assert_msg(!backend->open(state, &ctx, &why), "open: %s", why.text);
	ctx.seconds = NAN;
	window();
}

#define assert_near(a, b) ck_assert_double_eq_tol(a, b, 1e-6)
#define assert_note(part) \
	ck_assert_msg(strstr(v.note, part), "note: %s", v.note)
#define assert_unknown(part)                                              \
	ck_assert_msg(isnan(v.percent) && strstr(v.note, part), "%g: %s", \
		      v.percent, v.note)

#endif
