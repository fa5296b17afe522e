// SPDX-License-Identifier: GPL-2.0-only
/* What advice and suggestions read: recorded settings, stacks and names. */
#include "cgroup/settings.h"
#include "ebpf/tree.h"
#include "tests/fuzz/fuzz.h"

static void read_stall_settings(const char *text, bool on_v1)
{
	static const char *const files[] = { "io.max", "memory.max",
					     "memory.high",
					     "memory.limit_in_bytes" };
	struct io_setting found[IO_SETTINGS_MAX];
	struct meta meta = {};

	meta_text(&meta, on_v1 ? META_SETTING "io_v1" : META_SETTING "io_v2",
		  "/");
	meta_text(&meta,
		  on_v1 ? META_SETTING "memory_v1" : META_SETTING "memory_v2",
		  "/");
	array_for_each(file, files, ARRAY_SIZE(files))
		meta_text(&meta, settings_key("/a", *file).s, text);
	array_for_each(names, io_limit_names, NR_IO_LIMITS)
		meta_text(&meta, settings_key("/a", names->v1_file).s, text);
	if (settings_io(&meta, "/a", found) > IO_SETTINGS_MAX ||
	    (on_v1 && settings_memory(&meta, "/a").high != NO_MEMORY_LIMIT))
		abort();
	meta_free(&meta);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const files[] = {
		"cpu_v1",     "/a/cpu.weight",	     "/a/cpu.shares",
		"/a/cpu.max", "/a/cpu.cfs_quota_us", "/a/cpu.cfs_period_us"
	};
	char *text = strndup((const char *)data, size), *rest = text;
	struct near_names near = { strsep(&rest, "\n") };
	struct cpu_settings settings;
	struct meta meta = {};
	const char *site;

	for (size_t i = !(size % 2); rest && i < ARRAY_SIZE(files); i++) {
		const char *line = strsep(&rest, "\n");

		meta_text(&meta, phrase(META_SETTING "%s", files[i]).s, line);
		near_names_offer(&near, line);
	}
	settings = settings_cpu(&meta, "/a");
	read_stall_settings(text, size % 2);
	site = details_site(text);
	if (!settings.period_us || settings.weight > settings.dialect->most ||
	    near.nr > ARRAY_SIZE(near.best) || (site && text_after(site, "0x")))
		abort();
	meta_free(&meta);
	free(text);
	return 0;
}
