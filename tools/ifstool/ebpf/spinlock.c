// SPDX-License-Identifier: GPL-2.0-only
/*
 * An x86 guest falls back to test-and-set spinlocks, which have no tracepoint,
 * unless its hypervisor offers something better. The kernel does not publish
 * its choice, so this asks CPUID the same questions.
 */
#include "ebpf/tracer.h"

#include "bpf_progs/shared.h"

#ifdef __x86_64__
#include <cpuid.h>

#define CPUID_HYPERVISOR (1U << 31)
#define HYPERVISOR_LEAF 0x40000000U
#define HYPERVISOR_STRIDE 0x100U
#define KVM_FEATURE_PV_UNHALT (1U << 7)
#define HV_GUEST_IDLE (1U << 10)
#define HV_CLUSTER_IPI (1U << 10)

struct leaf {
	unsigned int eax, ebx, ecx, edx;
};

static struct leaf cpuid(unsigned int number)
{
	struct leaf leaf;

	__cpuid(number, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}

/* A hypervisor that also imitates Hyper-V moves its own leaves up by one. */
static unsigned int find_hypervisor(const char *signature)
{
	for (unsigned int i = 0; i < 2; i++) {
		unsigned int base = HYPERVISOR_LEAF + i * HYPERVISOR_STRIDE;
		struct leaf leaf = cpuid(base);
		unsigned int text[4] = { leaf.ebx, leaf.ecx, leaf.edx };

		if (!strcmp((const char *)text, signature))
			return base;
	}
	return 0;
}

static bool offers_queueing(void)
{
	unsigned int kvm = find_hypervisor("KVMKVMKVM");

	if (kvm)
		return cpuid(kvm + 1).eax & KVM_FEATURE_PV_UNHALT;
	if (find_hypervisor("XenVMMXenVMM"))
		return true;
	return find_hypervisor("Microsoft Hv") &&
	       (cpuid(HYPERVISOR_LEAF + 3).eax & HV_GUEST_IDLE) &&
	       (cpuid(HYPERVISOR_LEAF + 4).eax & HV_CLUSTER_IPI);
}

static bool uses_test_and_set(unsigned int features)
{
	if (!(features & FEATURE_PARAVIRT) ||
	    !(cpuid(1).ecx & CPUID_HYPERVISOR))
		return false;
	return !(features & FEATURE_PARAVIRT_SPINLOCKS) || !offers_queueing();
}
#else
static bool uses_test_and_set(unsigned int features)
{
	return false;
}
#endif

const char *spinlock_untraced(unsigned int features)
{
	if (!(features & FEATURE_QUEUED_SPINLOCKS))
		return "this kernel's kind of spinlock has no tracepoint";
	if (uses_test_and_set(features))
		return "this guest's test-and-set spinlocks bypass the tracepoint; enable paravirtual spinlocks in the hypervisor, or use the patched kernel";
	return NULL;
}
