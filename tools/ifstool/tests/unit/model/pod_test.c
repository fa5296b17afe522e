// SPDX-License-Identifier: GPL-2.0-only
/* The kubelet's paths, the names of pods, and their families as culprits. */
#include "model/category.h"
#include "model/culprit.h"
#include "tests/unit/unit.h"

#define UID "0a1b2c3d-1111-2222-3333-444455556666"
#define SLICE_UID "0a1b2c3d_1111_2222_3333_444455556666"
#define VICTIM "kubepods/burstable/pod" UID "/app"

static struct culprits table;
static struct meta meta;

static void expect_place(const char *path, const char *qos,
			 const char *after_pod)
{
	struct pod_place place = pod_place(path);

	ck_assert_str_eq(place.qos, qos);
	ck_assert_pstr_eq(place.pod_len ? path + place.pod_len : NULL,
			  after_pod);
}

TEST(a_path_tells_the_qos_class_under_either_driver)
{
	expect_place("kubepods/pod" UID "/c", "Guaranteed", "/c");
	expect_place("/kubepods/besteffort/pod" UID, "BestEffort", "");
	expect_place("kubepods.slice/kubepods-pod" SLICE_UID ".slice",
		     "Guaranteed", "");
	expect_place(
		"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-burstable.slice/kubelet-kubepods-burstable-pod" SLICE_UID
		".slice/c",
		"Burstable", "/c");
	expect_place("kubepods/burstable", "Burstable", NULL);
	expect_place("kubepods", "", NULL);
	expect_place("shop/burstable/pod" UID, "", NULL);
	/* A tenant names the cgroups within its container. */
	expect_place("kubepods/pod" UID "/c/besteffort", "Guaranteed",
		     "/c/besteffort");
	ck_assert_str_eq(pod_family_name("/kubepods/pod" UID "/c/a_b-*").s, "");
}

TEST(a_family_is_what_comes_before_the_generated_parts)
{
	static const struct {
		const char *pod, *stem;
		bool scheduled;
	} cases[] = {
		{ "report-x7k2p", "report" },
		{ "report-3-x7k2p", "report" },
		{ "db-backup-29451840-x7k2p", "db-backup", true },
		{ "db-backup-29451840-12-x7k2p", "db-backup", true },
		{ "web-7d9f8c6b5-x7k2p", "web" },
		{ "web-0", "" },
		{ "kube-proxy", "" },
		{ "x7k2p", "" },
		{ "-x7k2p", "" },
		{ "a-job-with-a-name-that-is-so-long-that-its-pods-lose-the-ex7k2p",
		  "a-job-with-a-name-that-is-so-long-that-its-pods-lose-the-e" },
	};

	array_for_each(one, cases, ARRAY_SIZE(cases)) {
		bool scheduled;
		int len = (int)pod_stem(one->pod, &scheduled);
		struct phrase stem = phrase("%.*s", len, one->pod);

		ck_assert_str_eq(stem.s, one->stem);
		ck_assert_int_eq(scheduled, one->scheduled);
	}
}

TEST(quantities_are_spelled_as_in_a_manifest)
{
	struct phrase all = phrase("%s %s %s %s %s", pod_cpus(0.25).s,
				   pod_cpus(2).s, pod_bytes(64 << 20).s,
				   pod_bytes(1).s, pod_bytes(2ULL << 30).s);

	ck_assert_str_eq(all.s, "250m 2 64Mi 1Mi 2Gi");
}

/* Returns the path of the container. */
static struct phrase blame(const char *qos, int nr, const char *pod,
			   uint64_t ns)
{
	struct phrase path = phrase("/kubepods/%s/pod%032d/%064d", qos, nr, nr);

	identity_record(&meta, &(struct identity){ path.s + 1, "", "c", pod,
						   "batch" });
	culprits_append(&table, &(struct culprit){ CAT_RUNDELAY, .ns = ns,
						   .name = path.s });
	return path;
}

static void roll_up(void)
{
	const struct namer namer = meta_namer(&meta);

	culprits_roll_up_pods(&table, VICTIM, &namer);
}

static void expect_first(const char *name, uint64_t ns)
{
	struct phrase first;

	roll_up();
	first = culprit_name(table.item, NAME_IN_PROSE, &meta);
	ck_assert_str_eq(first.s, name);
	ck_assert_uint_eq(table.item->ns, ns);
	culprits_free(&table);
	meta_free(&meta);
}

TEST(a_jobs_pods_outweigh_a_larger_single_one)
{
	for (int i = 0; i < 2; i++) {
		const char *qos = i ? "burstable" : "besteffort";

		blame(qos, 1, "report-29451840-bbbbb", 20);
		blame(qos, 2, "report-29451841-ccccc", 20);
		blame(qos, 3, "report-29451842-ddddd", 20);
		blame(qos, 4, "etl", 40);
		expect_first("batch/report-*", 60);
	}
}

TEST(one_pod_that_stands_out_of_its_family_keeps_its_name)
{
	blame("burstable", 1, "web-7d9f8c6b5-bbbbb", 80);
	blame("burstable", 2, "web-7d9f8c6b5-ccccc", 20);
	expect_first("batch/web-7d9f8c6b5-bbbbb/c", 80);
}

TEST(a_qos_class_is_named_only_if_no_pod_in_it_stands_out)
{
	blame("besteffort", 1, "a", 55);
	blame("besteffort", 2, "b", 45);
	expect_first("batch/a/c", 55);
	for (int i = 0; i < 10; i++)
		blame("besteffort", i, short_text("p%d", i).s, 10);
	expect_first("the BestEffort pods", 100);
}

TEST(families_lose_no_time_and_leave_no_made_up_path_to_a_pod)
{
	for (uint64_t round = 1; round <= 200; round++) {
		uint64_t seed = round, total_ns = 0;

		for (int i = 1 + (int)(unit_random(&seed) % 12); i; i--) {
			uint64_t ns = 1 + (unit_random(&seed) % 1000 >>
					   unit_random(&seed) % 8);

			blame(unit_random(&seed) % 2 ? "burstable" :
						       "besteffort",
			      i,
			      short_text("job%c-bbbb%c",
					 'a' + (int)(unit_random(&seed) % 3),
					 "bcdfghjklmnpq"[i])
				      .s,
			      ns);
			total_ns += ns;
		}
		roll_up();
		for_each_culprit(c, &table) {
			total_ns -= c->ns;
			ck_assert(!is_in_pod(c->name) ||
				  container_of_cgroup(&meta, c->name));
		}
		ck_assert_uint_eq(total_ns, 0);
		culprits_free(&table);
		meta_free(&meta);
	}
}
