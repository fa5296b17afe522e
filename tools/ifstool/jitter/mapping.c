// SPDX-License-Identifier: GPL-2.0-only
#include <numaif.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "jitter/probe.h"
#include "util/file.h"
#include "util/parse.h"

#define THP_ALIGN (2UL << 20)
#define NODE_BITS (MAPPING_MAX_NODE + 1)
#define LONG_BITS (8 * sizeof(long))
#define PLACEMENT_SAMPLES 1024
/* A mapping up to this size is finished despite a signal, to give an end record. */
#define PATIENT_PAGES 65536

struct nodemask {
	unsigned long bits[NODE_BITS / LONG_BITS];
};

static size_t length_of(const struct mapping *map)
{
	return map->pages * getpagesize();
}

/* The "KEY:  N kB" line that follows @text, in bytes; UINT64_MAX if there is none. */
static uint64_t kb_field(const char *text, const char *key)
{
	const char *at = text ? strstr(text, key) : NULL;
	uint64_t kb;

	if (!at)
		return UINT64_MAX;
	at += strlen(key);
	at += strspn(at, " ");
	return parse_u64_prefix(&at, &kb) ? UINT64_MAX : kb << 10;
}

/* Touching more than there is would have the OOM killer pick a victim. */
static int check_room(const struct mapping *map)
{
	DEFINE_BUFFER(buf);
	uint64_t available =
		kb_field(file_read("/proc/meminfo", &buf) ? NULL : buf.data,
			 "\nMemAvailable:");

	if (map->policy.hugetlb_bytes || map->policy.bytes <= available)
		return 0;
	return jitter_fail(map->run, -ENOMEM,
			   "--bytes %" PRIu64 " is more than the %" PRIu64
			   " bytes of memory available; ask for less",
			   map->policy.bytes, available);
}

int mapping_flags(const struct mapping_policy *policy)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;

	if (policy->hugetlb_bytes)
		flags |= MAP_HUGETLB | __builtin_ctzll(policy->hugetlb_bytes)
					       << MAP_HUGE_SHIFT;
	return flags;
}

int mapping_refused(struct jitter_run *run, const struct mapping_policy *policy,
		    int err)
{
	if (!policy->hugetlb_bytes)
		return jitter_fail(run, err,
				   "cannot map %" PRIu64
				   " bytes: %m; lower --bytes",
				   policy->bytes);
	return jitter_fail(
		run, err,
		"cannot get %" PRIu64
		" bytes of HugeTLB pages: %m; the pool /sys/kernel/mm/hugepages/hugepages-%" PRIu64
		"kB must exist and have %" PRIu64 " free",
		policy->bytes, policy->hugetlb_bytes >> 10,
		policy->bytes / policy->hugetlb_bytes);
}

static int bind_node(const struct mapping *map)
{
	struct nodemask want = {}, got = {};
	int node = map->policy.node, mode;

	if (node < 0)
		return 0;
	want.bits[node / LONG_BITS] = 1UL << node % LONG_BITS;
	if (mbind(map->data, length_of(map), MPOL_BIND, want.bits,
		  NODE_BITS + 1, MPOL_MF_STRICT))
		return jitter_fail(
			map->run, -errno,
			"cannot bind the mapping to NUMA node %d: %m; %s", node,
			errno == EINVAL ?
				"give one from Mems_allowed_list in /proc/self/status" :
				"the kernel must have NUMA and permit mbind()");
	if (get_mempolicy(&mode, got.bits, NODE_BITS + 1, map->data,
			  MPOL_F_ADDR) ||
	    mode != MPOL_BIND || memcmp(&want, &got, sizeof(got)) != 0)
		return jitter_fail(
			map->run, -EIO,
			"the kernel does not confirm the binding to NUMA node %d",
			node);
	return 0;
}

static int advise_thp(const struct mapping *map)
{
	int advice = map->policy.thp == MAPPING_THP_NEVER ? MADV_NOHUGEPAGE :
							    MADV_HUGEPAGE;

	if (map->policy.thp == MAPPING_THP_SYSTEM ||
	    !madvise(map->data, length_of(map), advice))
		return 0;
	return jitter_fail(
		map->run, -errno,
		"the kernel refuses the --thp advice: %m; it needs CONFIG_TRANSPARENT_HUGEPAGE");
}

static int lock_pages(const struct mapping *map)
{
	int flags = map->policy.lock == MAPPING_LOCK_ONFAULT ? MLOCK_ONFAULT :
							       0;

	if (map->policy.lock == MAPPING_UNLOCKED ||
	    !mlock2(map->data, length_of(map), flags))
		return 0;
	return jitter_fail(
		map->run, -errno,
		"cannot lock %zu bytes: %m; raise 'ulimit -l' or lower --bytes",
		length_of(map));
}

/* The lock comes last, as it may fault pages in. */
static int map_afresh(const struct mapping *map)
{
	if (mmap(map->data, length_of(map), PROT_READ | PROT_WRITE,
		 mapping_flags(&map->policy) | MAP_FIXED, -1, 0) == MAP_FAILED)
		return mapping_refused(map->run, &map->policy, -errno);
	return bind_node(map) ?: advise_thp(map) ?: lock_pages(map);
}

int mapping_open(struct mapping *map, struct jitter_run *run,
		 const struct mapping_policy *policy)
{
	size_t align = MAX(THP_ALIGN, policy->hugetlb_bytes);
	void *frame;
	int err;

	*map = (struct mapping){ .run = run,
				 .policy = *policy,
				 .pages = howmany(policy->bytes,
						  getpagesize()) };
	err = check_room(map);
	if (err)
		return err;
	map->frame_bytes = length_of(map) + 2 * align;
	frame = mmap(NULL, map->frame_bytes, PROT_NONE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (frame == MAP_FAILED)
		return mapping_refused(run, policy, -errno);
	map->frame = frame;
	map->data = (char *)frame + align - (uintptr_t)frame % align;
	return map_afresh(map);
}

static int count_resident(const struct mapping *map, size_t *resident)
{
	const size_t page_bytes = getpagesize();
	unsigned char state[4096];

	*resident = 0;
	for (size_t page = 0; page < map->pages; page += sizeof(state)) {
		size_t nr = MIN(sizeof(state), map->pages - page);

		if (mincore(map->data + page * page_bytes, nr * page_bytes,
			    state))
			return -errno;
		for (size_t i = 0; i < nr; i++)
			*resident += state[i] & 1;
	}
	return 0;
}

static int confirm_resident(const struct mapping *map, size_t expected)
{
	size_t resident;
	int err = count_resident(map, &resident);

	if (err)
		return jitter_fail(map->run, err,
				   "mincore() cannot check the mapping: %m");
	if (resident != expected)
		return jitter_fail(
			map->run, -EIO,
			"%zu pages are resident where %zu should be%s",
			resident, expected,
			expected ?
				"; free some memory, or give --lock resident" :
				"");
	return 0;
}

int mapping_populate(struct mapping *map)
{
	/* A plain write would end in SIGBUS if the pool or a quota fell short. */
	if (map->policy.hugetlb_bytes &&
	    madvise(map->data, length_of(map), MADV_POPULATE_WRITE))
		return errno == EINVAL ?
			       jitter_fail(
				       map->run, -EINVAL,
				       "--hugetlb-bytes needs MADV_POPULATE_WRITE, from Linux 5.14") :
			       mapping_refused(map->run, &map->policy, -errno);
	/* Unlike contents keep KSM from merging the pages. */
	for (size_t page = 0; page < map->pages; page++) {
		*(size_t *)(map->data + page * getpagesize()) = page + 1;
		if (page >= PATIENT_PAGES && session_signal())
			return jitter_fail(
				map->run, -EINTR,
				"stopped by a signal while preparing the mapping");
	}
	return confirm_resident(map, map->pages);
}

int mapping_reset(struct mapping *map, bool remap)
{
	int err = 0;

	if (remap)
		err = map_afresh(map);
	else if (madvise(map->data, length_of(map), MADV_DONTNEED))
		err = jitter_fail(
			map->run, -errno,
			"cannot discard the mapping's pages: %m; try --reset remap");
	return err ?: confirm_resident(map, 0);
}

static void observe_u64(struct meta *facts, const char *key, uint64_t value)
{
	meta_maybe(facts, key, value != UINT64_MAX, value);
}

static void observe_smaps(const struct mapping *map, struct meta *facts)
{
	static const char *const fields[][2] = {
		{ "kernel_page_bytes", "\nKernelPageSize:" },
		{ "thp_bytes", "\nAnonHugePages:" },
		{ "hugetlb_bytes", "\nPrivate_Hugetlb:" },
		{ "locked_bytes", "\nLocked:" },
	};
	DEFINE_BUFFER(buf);
	const char *entry;
	struct short_text range = short_text(
		"\n%08" PRIxPTR "-%08" PRIxPTR " ", (uintptr_t)map->data,
		(uintptr_t)map->data + length_of(map));

	entry = file_read("/proc/self/smaps", &buf) ? NULL :
						      strstr(buf.data, range.s);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		observe_u64(facts, fields[i][0], kb_field(entry, fields[i][1]));
}

/* As "0:1000,1:24": the nodes of evenly spaced pages, which the policy does not prove. */
static void observe_placement(const struct mapping *map, struct meta *facts)
{
	size_t nr = MIN(PLACEMENT_SAMPLES, map->pages);
	unsigned int on_node[NODE_BITS] = {};
	void *pages[PLACEMENT_SAMPLES];
	int nodes[PLACEMENT_SAMPLES];
	struct phrase text = {};

	for (size_t i = 0; i < nr; i++)
		pages[i] = map->data + i * map->pages / nr * getpagesize();
	if (move_pages(0, nr, pages, NULL, nodes, 0))
		nr = 0;
	for (size_t i = 0; i < nr; i++)
		if (nodes[i] >= 0 && nodes[i] < NODE_BITS)
			on_node[nodes[i]]++;
	for (int node = 0; node < NODE_BITS; node++)
		if (on_node[node])
			phrase_join(&text, ",",
				    short_text("%d:%u", node, on_node[node]).s);
	meta_text(facts, "sampled_pages_by_node", *text.s ? text.s : NULL);
}

void mapping_observe(const struct mapping *map, struct meta *facts)
{
	size_t resident;

	meta_u64(facts, "pages", map->pages);
	observe_u64(facts, "resident_pages",
		    count_resident(map, &resident) ? UINT64_MAX : resident);
	observe_smaps(map, facts);
	observe_placement(map, facts);
}

void mapping_close(struct mapping *map)
{
	if (map->frame && munmap(map->frame, map->frame_bytes)) {
		map->run->cleanup_failed = true;
		jitter_fail(map->run, 0, "cannot unmap the mapping: %s",
			    strerror(errno));
	}
	map->frame = NULL;
}
