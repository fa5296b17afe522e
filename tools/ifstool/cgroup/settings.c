// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <sys/stat.h>

#include "cgroup/settings.h"
#include "util/parse.h"

#define PERIOD_FILE "cpu.cfs_period_us"

/* Before Linux 6.12 nothing shows that the queues of these are managed. */
#define MANAGED_NAMES \
	"@(nvme+([0-9])q[1-9]*|virtio+([0-9])-req*|megasas*|mpt[23]sas*|hisi_sas*|qla2xxx*|smartpqi*)"

static const struct cpu_dialect dialects[] = {
	{ META_SETTING "cpu_v2", "cpu.weight", "CPUWeight", "cpu.max", 1, 100,
	  10000 },
	{ META_SETTING "cpu_v1", "cpu.shares", "CPUShares", "cpu.cfs_quota_us",
	  2, 1024, 262144 },
};

static const struct cpu_dialect *dialect_of(const struct host *host)
{
	return &dialects[host_controller(host, HIER_CPU) != HIER_V2];
}

struct path host_dir(const struct host *host, enum hier hier, const char *path)
{
	const struct host_mount *mount = &host->mount[hier];
	const char *below = mount->dir ? cgroup_path_below(path, mount->root) :
					 NULL;

	return below ? path_of("%s%s", mount->dir, below) : (struct path){};
}

static struct phrase read_cpu_file(const struct host *host, const char *path,
				   const char *file)
{
	struct path dir = host_dir(host, host_controller(host, HIER_CPU), path);

	return *dir.s ? file_line(path_of("%s/%s", dir.s, file).s) :
			(struct phrase){};
}

const char *settings_quota_file(const struct host *host, const char *path)
{
	const char *file = dialect_of(host)->quota_file;

	return isdigit((unsigned char)*read_cpu_file(host, path, file).s) ?
		       file :
		       NULL;
}

struct phrase settings_key(const char *path, const char *file)
{
	return phrase(META_SETTING "%s/%s", path + !path[1], file);
}

void settings_record_cpu(struct meta *meta, const struct host *host,
			 const char *path, bool again)
{
	const struct host_mount *mount =
		&host->mount[host_controller(host, HIER_CPU)];
	const struct cpu_dialect *dialect = dialect_of(host);
	/* A file that holds what it does in a new cgroup is left out. */
	const char *const files[][2] = {
		{ dialect->weight_file, "" },
		{ "cpu.idle", "0" },
		{ dialect->quota_file,
		  dialect == dialects ? "max 100000" : "-1" },
		{ PERIOD_FILE, "100000" },
	};

	if (!mount->dir ||
	    (!again && meta_find(meta, settings_key(path, files[0][0]).s)))
		return;
	meta_text(meta, dialect->mount_key, mount->dir + strlen(host->sysroot));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct phrase key = settings_key(path, files[i][0]),
			      line = read_cpu_file(host, path, files[i][0]);

		if (!i || (*line.s && strcmp(line.s, files[i][1]) != 0) ||
		    meta_find(meta, key.s))
			meta_text(meta, key.s,
				  *line.s ? line.s : SETTING_NO_FILE);
	}
}

static const char *recorded(const struct meta *meta, const char *path,
			    const char *file)
{
	return meta_get(meta, settings_key(path, file).s) ?: "";
}

struct cpu_settings settings_cpu(const struct meta *meta, const char *path)
{
	struct cpu_settings s = { dialects, .period_us = DEFAULT_PERIOD_US };
	const char *quota;
	uint64_t number;

	if (!meta)
		return s;
	s.dialect += !!meta_get(meta, dialects[1].mount_key);
	s.mount = meta_get(meta, s.dialect->mount_key);
	s.known = s.mount && *recorded(meta, path, s.dialect->weight_file);
	s.idle = !strcmp(recorded(meta, path, "cpu.idle"), "1");
	if (!parse_u64(recorded(meta, path, s.dialect->weight_file), &number))
		s.weight = max_u64(min_u64(number, s.dialect->most), 1);
	quota = recorded(meta, path, s.dialect->quota_file);
	if (!parse_u64_prefix(&quota, &number))
		s.quota_us = number;
	quota = strchr(quota, ' ');
	if (!parse_u64(quota ? quota + 1 : recorded(meta, path, PERIOD_FILE),
		       &number) &&
	    number)
		s.period_us = number;
	return s;
}

void settings_record_irq(struct meta *meta, uint64_t irq)
{
	struct phrase key = phrase(META_SETTING IRQ_AFFINITY_FILE, irq);
	struct path file = sysroot_path(IRQ_AFFINITY_FILE, irq);
	struct stat st;

	if (!meta_find(meta, key.s) && !stat(file.s, &st))
		meta_text(meta, key.s,
			  st.st_mode & 0200 ? file_line(file.s).s :
					      IRQ_MANAGED);
}

const char *settings_irq(const struct meta *meta, uint64_t irq,
			 const char *name)
{
	if (!fnmatch(MANAGED_NAMES, name, FNM_EXTMATCH))
		return IRQ_MANAGED;
	return meta ? meta_get(meta,
			       phrase(META_SETTING IRQ_AFFINITY_FILE, irq).s) :
		      NULL;
}
