/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kubelet's paths and Kubernetes' names tell, with no API to ask. */
#ifndef MODEL_POD_H
#define MODEL_POD_H

#include "util/text.h"

#define POD_UID_MAX 36

/* From podUID or kubepods-QOS-podUID.slice. Leaves @uid alone if it is neither. */
bool pod_read_uid(const char *part, char uid[POD_UID_MAX + 1]);

/*
 * Where a cgroup lies in the kubelet's tree. Each length is that of the start of
 * its path which names that ancestor, or 0.
 */
struct pod_place {
	/* "Burstable" and so on; "" for kubepods itself, and outside it. */
	const char *qos;
	size_t group_len; /* kubepods, or its child for a QoS class */
	size_t family_len;
	size_t pod_len;
};

struct pod_place pod_place(const char *path);

static inline bool is_in_pod(const char *path)
{
	return pod_place(path).pod_len;
}

static inline bool is_guaranteed(const char *path)
{
	return !strcmp(pod_place(path).qos, "Guaranteed");
}

/* Whether it is kubepods, or holds the pods of one QoS class. */
static inline bool is_pod_group(const char *path)
{
	return *path && pod_place(path).group_len == strlen(path);
}

/*
 * A family is the pods that one Job, CronJob or Deployment names alike. It has no
 * cgroup, and goes by one that is made up: GROUP/NAMESPACE_STEM-*.
 */
#define FAMILY_END "-*"

/* How much of the name @pod its family shares; 0 if it was not generated. */
size_t pod_stem(const char *pod, bool *scheduled);

/* "batch/report-*" if @path is a family's; else "". */
struct phrase pod_family_name(const char *path);

/* Quantities, as a manifest spells them: "250m" or "2", and "64Mi" or "2Gi". */
struct short_text pod_cpus(double cpus);
struct short_text pod_bytes(uint64_t bytes);

#endif
