// SPDX-License-Identifier: GPL-2.0-only
/*
 * How many triggers each tenant has
 *
 * Triggers cost the workers time, so their number is limited. There is no pool
 * that tenants share, or one could empty it. A tenant is something that only
 * the host hands out: neither a cgroup, of which a delegated subtree can have
 * any number, nor a namespace that a user made, nor an id within one.
 *
 * The counts change by compare-and-exchange, so this takes no lock of its own,
 * and none is held while the xarray allocates.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/user_namespace.h>
#include <linux/xarray.h>

#include "cgroup-internal.h"
#include "ifs_watch.h"

#define IFS_TENANT_TRIGGERS_MAX 4096

/* Above the 32 bits of a uid, or of a namespace's inode number. */
#define IFS_TENANT_USER BIT(32)
#define IFS_TENANT_NAMESPACE BIT(33)

/* Counts by tenant. Those that have no trigger have no entry. */
static DEFINE_XARRAY(ifs_tenants);

/* The innermost that the host made around the caller, which cannot leave it. */
static struct pid_namespace *ifs_host_pid_ns(void)
{
	struct pid_namespace *ns = task_active_pid_ns(current);

	while (ns->user_ns != &init_user_ns)
		ns = ns->parent;
	return ns;
}

/*
 * Who arms a trigger on @of. A namespace's number can be reused while a trigger
 * outlives it, and two tenants then share an allowance.
 */
unsigned long ifs_tenant_of(struct kernfs_open_file *of)
{
	const struct cred *cred = of->file->f_cred;
	struct user_namespace *user_ns = cred->user_ns;
	struct pid_namespace *pid_ns = ifs_host_pid_ns();
	struct cgroup_file_ctx *ctx = of->priv;

	if (file_ns_capable(of->file, &init_user_ns, CAP_SYS_RESOURCE))
		return IFS_TENANT_HOST;

	/* Containers often share their uids. */
	if (pid_ns != &init_pid_ns)
		return IFS_TENANT_NAMESPACE | pid_ns->ns.inum;
	if (ctx->ns != &init_cgroup_ns && ctx->ns->user_ns == &init_user_ns)
		return IFS_TENANT_NAMESPACE | ctx->ns->ns.inum;
	if (user_ns == &init_user_ns)
		return IFS_TENANT_USER | __kuid_val(cred->euid);

	while (user_ns->parent != &init_user_ns)
		user_ns = user_ns->parent;
	if (uid_eq(user_ns->owner, GLOBAL_ROOT_UID))
		return IFS_TENANT_NAMESPACE | user_ns->ns.inum;
	return IFS_TENANT_USER | __kuid_val(user_ns->owner);
}

static int ifs_tenant_add(unsigned long tenant, long delta, gfp_t gfp)
{
	void *old, *found;

	if (tenant == IFS_TENANT_HOST)
		return 0;

	found = xa_load(&ifs_tenants, tenant);
	do {
		unsigned long count = xa_to_value(found) + delta;

		if (count > IFS_TENANT_TRIGGERS_MAX)
			return -ENOSPC;
		old = found;
		found = xa_cmpxchg(&ifs_tenants, tenant, old,
				   count ? xa_mk_value(count) : NULL, gfp);
	} while (found != old && !xa_is_err(found));
	return xa_err(found);
}

/* May sleep. */
int ifs_tenant_charge(unsigned long tenant)
{
	return ifs_tenant_add(tenant, 1, GFP_KERNEL);
}

/* The entry exists, so this allocates nothing and cannot fail. */
void ifs_tenant_uncharge(unsigned long tenant)
{
	ifs_tenant_add(tenant, -1, GFP_NOWAIT);
}
