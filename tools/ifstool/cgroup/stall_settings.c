// SPDX-License-Identifier: GPL-2.0-only
/* The settings of the memory and io controllers, in either version. */
#include "cgroup/settings.h"
#include "model/culprit.h"
#include "util/parse.h"
#include "util/proc_parse.h"

/* v1 shows no limit as a number near 2^63. */
#define LARGEST_LIMIT (1ULL << 60)
/* Of all that a file of I/O limits holds, so much is recorded. */
#define MOST_BYTES 512
#define ANONYMOUS "memory.anonymous"

const struct io_limit_names io_limit_names[NR_IO_LIMITS] = {
	{ "rbps", LIMIT_IO_V1 ".read_bps_device", "IOReadBandwidthMax",
	  "BlockIOReadBandwidth" },
	{ "wbps", LIMIT_IO_V1 ".write_bps_device", "IOWriteBandwidthMax",
	  "BlockIOWriteBandwidth" },
	{ "riops", LIMIT_IO_V1 ".read_iops_device", "IOReadIOPSMax" },
	{ "wiops", LIMIT_IO_V1 ".write_iops_device", "IOWriteIOPSMax" },
};

enum {
	MAX,
	USAGE,
	HIGH,
	LOW,
	WITH_SWAP,
	NR_MEMORY_FILES
};

/* By version. Every cgroup that the controller reaches has the first. */
static const char *const memory_files[2][NR_MEMORY_FILES] = {
	{ LIMIT_MEMORY_MAX, "memory.current", LIMIT_MEMORY_HIGH, "memory.low" },
	{ LIMIT_MEMORY_V1,
	  "memory.usage_in_bytes", [WITH_SWAP] = "memory.memsw.limit_in_bytes" },
};

static struct short_text mount_key(enum hier controller, bool on_v1)
{
	return short_text(META_SETTING "%s_v%d",
			  controller == HIER_MEMORY ? "memory" : "io",
			  on_v1 ? 1 : 2);
}

static void record_file(struct meta *meta, const char *dir, const char *path,
			const char *file)
{
	DEFINE_BUFFER(text);

	if (file_read(path_of("%s/%s", dir, file).s, &text)) {
		meta_text(meta, settings_key(path, file).s, SETTING_NO_FILE);
		return;
	}
	text.data[min_u64(text.len, MOST_BYTES)] = '\0';
	*(strrchr(text.data, '\n') ?: text.data) = '\0';
	for (char *end; (end = strchr(text.data, '\n'));)
		*end = ';';
	/* A capture has no empty values. */
	meta_text(meta, settings_key(path, file).s,
		  *text.data ? text.data : ";");
}

/* By the kernel's lists: its "anon" leaves out tmpfs, and pages on their way to swap. */
static void record_anonymous(struct meta *meta, const char *dir,
			     const char *path, bool on_v1)
{
	static const char *const lists[] = { "active_anon", "inactive_anon",
					     "unevictable" };
	uint64_t bytes, sum = 0;
	DEFINE_BUFFER(text);

	if (file_read(path_of("%s/memory.stat", dir).s, &text))
		return;
	array_for_each(list, lists, ARRAY_SIZE(lists)) {
		if (proc_parse_key(
			    text.data,
			    phrase("%s%s ", on_v1 ? "total_" : "", *list).s,
			    &bytes))
			return;
		sum += bytes;
	}
	meta_u64(meta, settings_key(path, ANONYMOUS).s, sum);
}

void settings_record(struct meta *meta, const struct host *host,
		     enum hier controller, const char *path, bool again)
{
	enum hier hier = host_controller(host, controller);
	struct path dir = host_dir(host, hier, path);
	bool on_v1 = hier != HIER_V2;
	const char *files[NR_MEMORY_FILES] = { LIMIT_IO_MAX };

	if (controller == HIER_MEMORY)
		memcpy(files, memory_files[on_v1], sizeof(files));
	for (int i = 0; controller != HIER_MEMORY && on_v1 && i < NR_IO_LIMITS;
	     i++)
		files[i] = io_limit_names[i].v1_file;
	if (!*dir.s ||
	    (!again && meta_find(meta, settings_key(path, files[0]).s)))
		return;

	meta_text(meta, mount_key(controller, on_v1).s,
		  host->mount[hier].dir + strlen(host->sysroot));
	array_for_each(file, files, ARRAY_SIZE(files))
		if (*file)
			record_file(meta, dir.s, path, *file);
	if (controller == HIER_MEMORY)
		record_anonymous(meta, dir.s, path, on_v1);
}

const char *settings_mount(const struct meta *meta, enum hier controller,
			   bool *on_v1)
{
	*on_v1 = meta && meta_get(meta, mount_key(controller, true).s);
	return meta ? meta_get(meta, mount_key(controller, *on_v1).s) : NULL;
}

const char *settings_file(const struct meta *meta, const char *path,
			  const char *file)
{
	const char *text = meta && file ?
				   meta_get(meta, settings_key(path, file).s) :
				   NULL;

	return text && strcmp(text, SETTING_NO_FILE) != 0 ?
		       text + (*text == ';') :
		       NULL;
}

static uint64_t bytes_in(const struct meta *meta, const char *path,
			 const char *file, uint64_t otherwise)
{
	uint64_t bytes;

	return parse_u64(settings_file(meta, path, file) ?: "", &bytes) ||
			       bytes >= LARGEST_LIMIT ?
		       otherwise :
		       bytes;
}

struct memory_settings settings_memory(const struct meta *meta,
				       const char *path)
{
	bool on_v1;
	const char *mount = settings_mount(meta, HIER_MEMORY, &on_v1);
	const char *const *files = memory_files[on_v1];

	return (struct memory_settings){
		.known = mount && settings_file(meta, path, files[MAX]),
		.max = bytes_in(meta, path, files[MAX], NO_MEMORY_LIMIT),
		.high = bytes_in(meta, path, files[HIGH], NO_MEMORY_LIMIT),
		.with_swap =
			bytes_in(meta, path, files[WITH_SWAP], NO_MEMORY_LIMIT),
		.low = bytes_in(meta, path, files[LOW], 0),
		.usage = bytes_in(meta, path, files[USAGE], 0),
		.anonymous = bytes_in(meta, path, ANONYMOUS, 0),
	};
}

uint64_t memory_limit_in(const struct memory_settings *settings,
			 const char *file)
{
	if (!strcmp(file, LIMIT_SWAP_HIGH))
		return NO_MEMORY_LIMIT;
	return strcmp(file, LIMIT_MEMORY_HIGH) ? settings->max : settings->high;
}

struct memory_settings settings_memory_now(const struct host *host,
					   const char *path)
{
	struct meta meta __cleanup(meta_free) = {};

	settings_record(&meta, host, HIER_MEMORY, path, true);
	return settings_memory(&meta, path);
}

/* A line is "254:0 1000" on v1, and "254:0 rbps=1000 wbps=max ..." on v2. */
static int take_limits(const char *text, enum io_limit which, bool on_v1,
		       struct io_setting *found, int nr)
{
	struct phrase lines = phrase("%s", text);
	struct short_text key = short_text(" %s=", io_limit_names[which].key);
	uint64_t dev;

	for (char *rest = lines.s; rest && nr < IO_SETTINGS_MAX;) {
		const char *line = strsep(&rest, ";"),
			   *at = strstr(line, on_v1 ? " " : key.s);

		at = at ? at + (on_v1 ? 1 : strlen(key.s)) : "";
		found[nr] = (struct io_setting){
			short_text("%.*s", (int)strcspn(line, " "), line), which
		};
		nr += proc_parse_device(line, &dev) &&
		      !parse_u64_prefix(&at, &found[nr].value);
	}
	return nr;
}

int settings_io(const struct meta *meta, const char *path,
		struct io_setting found[IO_SETTINGS_MAX])
{
	bool on_v1;
	int nr = settings_mount(meta, HIER_BLKIO, &on_v1) ? 0 : -ENOENT;

	for (int which = 0; nr >= 0 && which < NR_IO_LIMITS; which++) {
		const char *text = settings_file(
			meta, path,
			on_v1 ? io_limit_names[which].v1_file : LIMIT_IO_MAX);

		nr = text ? take_limits(text, which, on_v1, found, nr) :
			    -ENOENT;
	}
	return nr;
}

void settings_record_disk(struct meta *meta, const char *number)
{
	struct phrase key = phrase(META_DISK "%s", number);
	struct path link = {};

	if (!meta_find(meta, key.s) &&
	    readlink(sysroot_path("/sys/dev/block/%s", number).s, link.s,
		     sizeof(link.s) - 1) > 0)
		meta_text(meta, key.s, basename(link.s));
}
