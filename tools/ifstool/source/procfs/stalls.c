// SPDX-License-Identifier: GPL-2.0-only
/*
 * memstall and iowait from PSI, which counts once a moment in which several tasks
 * stall, and so gives lower bounds. It books most waits for a page that was evicted
 * as I/O, so the cgroup's count of refaults moves those back. The only culprits
 * are limits, each inferred from being reached.
 */
#include "cgroup/settings.h"
#include "source/procfs/procfs.h"
#include "util/proc_parse.h"

#define PAGE_BYTES 4096
/* No refault is taken to explain a longer wait than this. */
#define REFAULT_NS (20 * NSEC_PER_MSEC)

static struct path controller_file(const struct host *host,
				   enum hier controller, const char *path,
				   const char *file)
{
	return path_of(
		"%s/%s",
		host_dir(host, host_controller(host, controller), path).s,
		file);
}

static uint64_t read_refaults(const struct host *host, const char *path)
{
	const char *prefix =
		host_controller(host, HIER_MEMORY) == HIER_V2 ? "" : "total_";
	uint64_t file = 0, anonymous = 0;
	DEFINE_BUFFER(text);

	if (file_read(controller_file(host, HIER_MEMORY, path, "memory.stat").s,
		      &text))
		return 0;
	proc_parse_key(text.data,
		       short_text("%sworkingset_refault_file", prefix).s,
		       &file);
	proc_parse_key(text.data,
		       short_text("%sworkingset_refault_anon", prefix).s,
		       &anonymous);
	return file + anonymous;
}

static uint64_t read_io_bytes(const struct host *host, const char *path)
{
	const char *file = host_controller(host, HIER_BLKIO) == HIER_V2 ?
				   "io.stat" :
				   LIMIT_IO_V1 ".io_service_bytes_recursive";
	struct io_line line;
	uint64_t bytes = 0;
	DEFINE_BUFFER(text);

	if (!file_read(controller_file(host, HIER_BLKIO, path, file).s, &text))
		for (const char *p = text.data; proc_parse_io(&p, &line);)
			bytes += line.bytes;
	return bytes;
}

static struct path above(struct path path)
{
	*strrchr(path.s, '/') = '\0';
	return path;
}

/* The nearest limit that is full. */
static struct path find_memory_limit(const struct host *host,
				     const char *victim, struct culprit *limit)
{
	uint64_t own = settings_memory_now(host, victim).usage;

	for (struct path path = path_of("%s", victim); path.s[0] && path.s[1];
	     path = above(path)) {
		struct memory_settings now = settings_memory_now(host, path.s);
		uint64_t most = min_u64(now.max, now.high);

		if (now.usage < most - most / 16)
			continue;
		limit->via = own && own < most / 2 ? VIA_SHARED : VIA_NONE;
		return path_of("%s/%s", path.s,
			       now.high < now.max ? LIMIT_MEMORY_HIGH :
			       host_controller(host, HIER_MEMORY) == HIER_V2 ?
						    LIMIT_MEMORY_MAX :
						    LIMIT_MEMORY_V1);
	}
	return (struct path){};
}

/* The nearest limit of which the victim may have used half, at @rate bytes a second. */
static struct path find_io_limit(const struct host *host, const char *victim,
				 double rate)
{
	bool on_v1 = host_controller(host, HIER_BLKIO) != HIER_V2;
	struct meta meta __cleanup(meta_free) = {};
	struct io_setting set[IO_SETTINGS_MAX];

	for (struct path path = path_of("%s", victim); path.s[0] && path.s[1];
	     path = above(path)) {
		settings_record(&meta, host, HIER_BLKIO, path.s, true);
		for (int i = settings_io(&meta, path.s, set); i-- > 0;)
			if (2 * rate >=
			    (double)set[i].value *
				    (set[i].which < IO_READS ? 1 : PAGE_BYTES))
				return path_of("%s/%s", path.s,
					       on_v1 ? LIMIT_IO_V1 :
						       LIMIT_IO_MAX);
		if (on_v1)
			break;
	}
	return (struct path){};
}

static int blame_limit(struct coarse_stalls *stalls, struct culprit limit,
		       struct path name)
{
	limit.kind = CULPRIT_LIMIT;
	limit.marks = CULPRIT_INFERRED;
	limit.name = name.s;
	return *name.s ?
		       blame_table_add(&stalls->blame[limit.cat == CAT_IOWAIT],
				       limit.cat,
				       &(struct culprits){ &limit, 1 }) :
		       0;
}

static uint64_t advance(uint64_t *last, uint64_t now)
{
	uint64_t gain = sub_or_zero(now, *last);

	*last = now;
	return gain;
}

int stalls_advance(struct coarse_stalls *stalls,
		   const struct subtree_node *node, const struct host *host,
		   const char *path, uint64_t span_ns, uint64_t round_ns[2])
{
	struct culprit memory = { CAT_MEMSTALL }, io = { CAT_IOWAIT };
	struct pressure last = stalls->pressure;
	uint64_t refaults, bytes = 0, moved_ns;
	int err = 0;

	if (node->first ? node->hier != HIER_V2 : !last.known)
		return 0;
	if (!pressure_read(&stalls->pressure, node->dir, span_ns, 0))
		return 0;
	memory.ns = sub_or_zero(stalls->pressure.memory_ns, last.memory_ns);
	io.ns = sub_or_zero(stalls->pressure.io_ns -
				    stalls->pressure.idle_ring_ns,
			    last.io_ns - last.idle_ring_ns);
	if (node->first || memory.ns || io.ns) {
		refaults =
			advance(&stalls->refaults, read_refaults(host, path));
		bytes = max_u64(advance(&stalls->io_bytes,
					read_io_bytes(host, path)),
				refaults * PAGE_BYTES);
		moved_ns = min_u64((uint64_t)((double)io.ns *
					      (double)(refaults * PAGE_BYTES) /
					      (double)max_u64(bytes, 1)),
				   refaults * REFAULT_NS);
		memory.ns = max_u64(memory.ns, moved_ns);
		io.ns = sub_or_zero(io.ns, memory.ns);
	}
	if (node->first && !node->born)
		return 0;

	if (memory.ns) {
		struct path name = find_memory_limit(host, path, &memory);

		err = blame_limit(stalls, memory, name);
	}
	if (io.ns && !err)
		err = blame_limit(
			stalls, io,
			find_io_limit(host, path,
				      (double)bytes * 1e9 /
					      (double)max_u64(span_ns, 1)));
	round_ns[0] = max_u64(round_ns[0], memory.ns);
	round_ns[1] = max_u64(round_ns[1], io.ns);
	stalls->total_ns[0] += round_ns[0];
	stalls->total_ns[1] += round_ns[1];
	return err;
}

int stalls_store(const struct coarse_stalls *stalls, struct snapshot *out)
{
	int err = pressure_store(&stalls->pressure, out);

	for (int i = 0; !err && stalls->pressure.known && i < 2; i++) {
		int cat = i ? CAT_IOWAIT : CAT_MEMSTALL;

		out->cat[cat].present = true;
		out->cat[cat].total_ns = stalls->total_ns[i];
		err = blame_table_read(&stalls->blame[i], cat, out) ?:
			      snapshot_add_counter(out, EXTRA_AT_LEAST,
						   category_name(cat),
						   stalls->total_ns[i]);
	}
	return err;
}

void stalls_free(struct coarse_stalls *stalls)
{
	array_for_each(table, stalls->blame, ARRAY_SIZE(stalls->blame))
		culprits_free(&table->culprits);
}
