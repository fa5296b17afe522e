// SPDX-License-Identifier: GPL-2.0-only

#include "model/meta.h"
#include "util/digest.h"
#include "util/file.h"

/* What KEY_rest holds, if not a digest. */
#define REST_NONE "none" /* there is no other part */
#define REST_SHOWN "shown" /* KEY has it */
#define REST_UNKNOWN "unknown"

#define SHOWN_MAX 4500 /* bytes; a capture's cell takes this much */
#define OLDER_COMMAND_MAX 1000 /* older versions cut a command here */
#define BLANKS " \t\n\v\f\r"

static const char *const keys[NR_SECRETS][2] = {
	[SECRET_COMMAND] = { "command", "command_rest" },
	[SECRET_CMDLINE] = { "cmdline", "cmdline_rest" },
};

/* Whole names only: a pattern would let through what nobody has looked at. */
static const char latency_parameters[] =
	/* Isolation, and the number of CPUs. */
	"isolcpus nohz nohz_full irqaffinity threadirqs skew_tick nosmt smt maxcpus "
	"nr_cpus nosmp workqueue.unbound_cpus workqueue.power_efficient "
	"workqueue.default_affinity_scope "
	/* The scheduler and RCU. */
	"preempt noautogroup relax_domain_level schedstats psi delayacct "
	"rcu_nocbs rcu_nocb_poll rcutree.kthread_prio rcutree.use_softirq "
	"rcutree.enable_rcu_lazy rcupdate.rcu_expedited rcupdate.rcu_normal "
	"rcupdate.rcu_normal_after_boot "
	/* Idle states and frequency. */
	"idle nohlt cpuidle.off cpuidle.governor intel_idle.max_cstate "
	"processor.max_cstate intel_pstate amd_pstate cpufreq.off "
	"cpufreq.default_governor pcie_aspm pcie_aspm.policy "
	"nvme_core.default_ps_max_latency_us "
	/* Clocks, watchdogs and checks. */
	"clocksource tsc hpet highres nmi_watchdog nowatchdog nosoftlockup mce "
	"audit split_lock_detect init_on_alloc init_on_free debug_pagealloc "
	"slab_debug slub_debug kfence.sample_interval "
	/* Mitigations. */
	"mitigations pti nopti kpti spectre_v2 spectre_v2_user spectre_bhi "
	"nospectre_v1 nospectre_v2 nospectre_bhb spec_store_bypass_disable "
	"nospec_store_bypass_disable spec_rstack_overflow ssbd l1tf mds retbleed "
	"tsx tsx_async_abort mmio_stale_data gather_data_sampling srbds "
	"reg_file_data_sampling "
	/* Memory and I/O. */
	"transparent_hugepage hugepages hugepagesz default_hugepagesz mem numa "
	"numa_balancing zswap.enabled iommu.passthrough iommu.strict "
	"intel_iommu amd_iommu iommu "
	/* Cgroups and guests. */
	"cgroup_ifs cgroup_disable cgroup_enable cgroup_no_v1 cgroup.memory "
	"systemd.unified_cgroup_hierarchy nopvspin no_steal_acc no_kvmclock "
	"kvm.halt_poll_ns ";

const char *secret_key(enum secret which)
{
	return keys[which][0];
}

const char *secret_rest_key(enum secret which)
{
	return keys[which][1];
}

bool secret_is_rest(const char *key)
{
	for (enum secret which = 0; which < NR_SECRETS; which++)
		if (!strcmp(key, secret_rest_key(which)))
			return true;
	return false;
}

/* As the kernel reads it: quotes keep blanks within a word. */
static size_t word_len(const char *word)
{
	bool quoted = false;
	size_t len = 0;

	for (; word[len] && (quoted || !strchr(BLANKS, word[len])); len++)
		quoted ^= word[len] == '"';
	return len;
}

static bool bears_on_latency(const char *word, size_t len)
{
	/* A stray quote can make other parameters part of this one's value. */
	if (strcspn(word, BLANKS) < len)
		return false;
	for (const char *name = latency_parameters; *name;
	     name = strchr(name, ' ') + 1) {
		size_t at = 0;

		while (at < len &&
		       name[at] == (word[at] == '-' ? '_' : word[at]))
			at++;
		if (name[at] == ' ' && (at == len || word[at] == '='))
			return true;
	}
	return false;
}

static int add_word(struct buffer *to, const char *word, size_t len)
{
	return buffer_append(to, " ", !!to->len) ?:
						   buffer_append(to, word, len);
}

static int split_cmdline(const char *text, struct buffer *safe,
			 struct buffer *rest)
{
	bool for_init = false;
	int err = 0;

	while (!err && *(text += strspn(text, BLANKS))) {
		size_t len = word_len(text);

		for_init |= len == 2 && !memcmp(text, "--", 2);
		err = add_word(!for_init && bears_on_latency(text, len) ? safe :
									  rest,
			       text, len);
		text += len;
	}
	return err;
}

/* Only the first word is sure to be a program, even after env or sudo. */
static int split_command(const char *text, struct buffer *safe,
			 struct buffer *rest)
{
	const char *end = text + strcspn(text, BLANKS), *name = end;

	while (name > text && name[-1] != '/')
		name--;
	return buffer_append(safe, name, end - name)	      ?:
		       buffer_append(rest, text, name - text) ?:
		       buffer_append(rest, end, strlen(end));
}

static int set_both(struct meta *meta, enum secret which, const char *safe,
		    const char *rest)
{
	struct digest digest;

	return meta_set(meta, secret_key(which), "%.*s", SHOWN_MAX, safe) ?:
		       meta_text(meta, secret_rest_key(which),
				 !*rest			    ? REST_NONE :
				 digest_text(&digest, rest) ? REST_UNKNOWN :
							      digest.s);
}

static int split(struct meta *meta, enum secret which, const char *text)
{
	struct buffer safe = {}, rest = {};
	int err = which == SECRET_COMMAND ? split_command(text, &safe, &rest) :
					    split_cmdline(text, &safe, &rest);

	err = err ?: set_both(meta, which, safe.data ?: "", rest.data ?: "");
	buffer_free(&safe);
	buffer_free(&rest);
	return err;
}

int secret_record(struct meta *meta, enum secret which, const char *text,
		  bool show)
{
	if (show && strlen(text) <= SHOWN_MAX)
		return meta_text(meta, secret_key(which), text) ?:
			       meta_set(meta, secret_rest_key(which),
					REST_SHOWN);
	digest_keep_key();
	return show ? set_both(meta, which, text, text + SHOWN_MAX) :
		      split(meta, which, text);
}

int secret_hide(struct meta *meta, enum secret which)
{
	const char *text = meta_get(meta, secret_key(which));
	bool clipped;

	if (!text)
		return 0;
	clipped = which == SECRET_COMMAND && strlen(text) >= OLDER_COMMAND_MAX;
	if (split(meta, which, text))
		return -ENOMEM;
	return clipped ? meta_set(meta, secret_rest_key(which), REST_UNKNOWN) :
			 0;
}

bool secret_hides(const char *rest)
{
	return strcmp(rest, REST_NONE) != 0 && strcmp(rest, REST_SHOWN) != 0;
}

enum secret_match secret_compare(const char *a, const char *b)
{
	if (!secret_hides(a) && !secret_hides(b))
		return SECRET_SAME;
	if (!strcmp(a, REST_NONE) || !strcmp(b, REST_NONE))
		return SECRET_DIFFERS;
	if (!digest_comparable(a, b))
		return SECRET_UNKNOWN;
	return strcmp(a, b) ? SECRET_DIFFERS : SECRET_SAME;
}

const char *secret_shown(const char *key, const char *value)
{
	return value && secret_is_rest(key) && secret_hides(value) ? "hidden" :
								     value;
}
