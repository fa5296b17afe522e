// SPDX-License-Identifier: GPL-2.0-only
/* What advice and suggestions read: recorded settings, stacks and names. */
#include "cgroup/settings.h"
#include "ebpf/tree.h"
#include "tests/fuzz/fuzz.h"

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
	site = details_site(text);
	if (!settings.period_us || settings.weight > settings.dialect->most ||
	    near.nr > ARRAY_SIZE(near.best) || (site && text_after(site, "0x")))
		abort();
	meta_free(&meta);
	free(text);
	return 0;
}
