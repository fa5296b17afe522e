// SPDX-License-Identifier: GPL-2.0-only
/* ifstool summary: the totals, rates and percentiles of a capture. */
#include <string.h>

#include "capture/reader.h"
#include "cmd/command.h"
#include "model/secret.h"
#include "explain/summary.h"
#include "util/text.h"

struct summary_config {
	const char *cgroup;
	bool json;
};

/* A run of a capture's cgroups. */
struct chosen {
	struct capture_cgroup *const *cgroup;
	size_t count;
};

static const struct opt options[] = {
	{ 'G', "cgroup", "NAME", opt_string,
	  offsetof(struct summary_config, cgroup),
	  "only this cgroup of the capture" },
	{ 0, "json", NULL, opt_flag, offsetof(struct summary_config, json),
	  "print JSON" },
	{},
};

static void print_setup(const struct capture *capture)
{
	static const char *const keys[] = {
		"host", "kernel", "source", "source_note", "stopped",
	};
	const char *mark = "";
	char safe[1024];

	if (!capture->undated) {
		printf("start %s",
		       text_utc(capture->cgroup[0]->first_wall_ns).s);
		mark = "; ";
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *value = meta_get(&capture->meta, keys[i]);

		if (!value)
			continue;
		printf("%s%s %s", mark,
		       strchr(keys[i], '_') ? "note:" : keys[i],
		       text_safe(safe, sizeof(safe), value));
		mark = "; ";
	}
	if (*mark)
		puts("\n");
}

static int print_text(const struct capture *capture, struct chosen chosen)
{
	int err = 0;

	print_setup(capture);
	for (size_t i = 0; !err && i < chosen.count; i++) {
		const struct capture_cgroup *cg = chosen.cgroup[i];

		if (i)
			putchar('\n');
		err = summary_print(cg->name, cg->samples, &cg->sum, stdout);
	}
	return err;
}

/* One cgroup at a time: a tree of thousands would take gigabytes. */
static int print_json(const struct capture *capture, struct chosen chosen)
{
	json_object *meta = json_object_new_object();
	int err = 0;

	fputs("{\"cgroups\":[", stdout);
	for (size_t i = 0; !err && i < chosen.count; i++) {
		const struct capture_cgroup *cg = chosen.cgroup[i];

		if (i)
			putchar(',');
		err = json_write(summary_json(cg->name, cg->samples, &cg->sum),
				 stdout);
	}
	printf("],\"cut\":%s,", capture->cut ? "true" : "false");
	if (capture->folded)
		printf("\"folded\":%" PRIu64 ",", capture->folded);
	fputs("\"meta\":", stdout);
	for (size_t i = 0; i < capture->meta.len; i++)
		json_set(meta, capture->meta.item[i].key,
			 json_text(secret_shown(capture->meta.item[i].key,
						capture->meta.item[i].value)));
	err = json_write(meta, stdout) ?: err;
	puts("}");
	return err;
}

static bool has_interval(struct chosen chosen)
{
	for (size_t i = 0; i < chosen.count; i++)
		if (chosen.cgroup[i]->samples > 1)
			return true;
	return false;
}

static int summarise(const struct summary_config *config, const char *path,
		     const struct capture *capture)
{
	struct chosen chosen = { capture->cgroup, capture->nr_cgroups };
	struct capture_cgroup *only = NULL;
	int err;

	if (config->cgroup) {
		only = capture_find(capture, config->cgroup);
		chosen = (struct chosen){ &only, 1 };
	}
	if (config->cgroup && !only) {
		msg_error("%s has no cgroup '%s'; it has '%s'%s", path,
			  config->cgroup, capture->cgroup[0]->name,
			  capture->nr_cgroups > 1 ?
				  " and more: leave out -G to list them" :
				  "");
		return STATUS_ERROR;
	}
	if (capture->folded && !only)
		msg_warn(CAPTURE_FOLDED_NOTE, path, capture->folded);
	err = config->json ? print_json(capture, chosen) :
			     print_text(capture, chosen);
	if (err) {
		msg_error("cannot print the summary: %s", strerror(-err));
		return STATUS_ERROR;
	}
	if (has_interval(chosen))
		return capture->cut ? STATUS_PARTIAL : STATUS_DONE;
	msg_warn("%s: one sample gives no totals; it takes two", path);
	return STATUS_PARTIAL;
}

static bool release(void *ctx, struct capture_cgroup *cg)
{
	const char *wanted = ((const struct summary_config *)ctx)->cgroup;

	return !wanted || strcmp(cg->name, wanted + (*wanted == '/')) != 0;
}

static int run_summary(void *config, int argc, char **argv)
{
	struct capture capture = { .release = release };
	int status = STATUS_ERROR;
	struct reason why;

	if (argc != 1)
		msg_error("name one capture: ifstool summary CSV");
	else if (capture_read(&capture, argv[0], NULL, config, &why))
		msg_error("%s", why.text);
	else
		status = summarise(config, argv[0], &capture);
	capture_free(&capture);
	return status;
}

static struct command summary = {
	.name = "summary",
	.summary = "Show a capture's totals, rates and percentiles",
	.usage = "[OPTION]... CSV",
	.details = "CSV may be compressed with gzip; - is standard input.\n"
		   "A percentile is its bucket's upper edge, shown as <=.\n",
	.options = options,
	.config_size = sizeof(struct summary_config),
	.operands = true,
	.run = run_summary,
};
COMMAND(summary);
