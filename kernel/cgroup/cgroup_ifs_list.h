/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The categories of the interference statistics: IFS_CATEGORY(id, flags, name)
 *
 * The enum, the descriptors and the size of every array follow from this list.
 * Its order is that of the files' rows, which is ABI: add at the end.
 *
 * IFS_HAS_EVENTS	a histogram and event triggers
 * IFS_IS_RESOURCE	ifs_resource.c times it; such categories come last
 * IFS_HAS_CULPRITS	a table in interference.culprits
 */
IFS_CATEGORY(IFS_SPINLOCK, IFS_HAS_EVENTS, "spinlock")
IFS_CATEGORY(IFS_MUTEX, IFS_HAS_EVENTS | IFS_HAS_CULPRITS, "mutex")
IFS_CATEGORY(IFS_SMT, IFS_HAS_EVENTS, "smt")
IFS_CATEGORY(IFS_RUNDELAY, IFS_HAS_EVENTS | IFS_HAS_CULPRITS, "rundelay")
IFS_CATEGORY(IFS_WAKELAT, IFS_HAS_EVENTS, "wakelat")
IFS_CATEGORY(IFS_THROTTLE, IFS_HAS_EVENTS, "throttle")
IFS_CATEGORY(IFS_SOFTIRQ, IFS_HAS_EVENTS | IFS_HAS_CULPRITS, "softirq")
IFS_CATEGORY(IFS_HARDIRQ, IFS_HAS_EVENTS | IFS_HAS_CULPRITS, "hardirq")
IFS_CATEGORY(IFS_SLEEP, IFS_HAS_EVENTS, "sleep")
IFS_CATEGORY(IFS_RWSEM, IFS_HAS_EVENTS | IFS_HAS_CULPRITS, "rwsem")
IFS_CATEGORY(IFS_STEAL, 0, "steal")
IFS_CATEGORY(IFS_MEMSTALL, IFS_HAS_EVENTS | IFS_HAS_CULPRITS | IFS_IS_RESOURCE,
	     "memstall")
IFS_CATEGORY(IFS_IOWAIT, IFS_HAS_EVENTS | IFS_HAS_CULPRITS | IFS_IS_RESOURCE,
	     "iowait")
