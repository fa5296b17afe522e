/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every category that this version knows, in the order of the kernel's rows. A
 * row is a struct category. The file is included for the ids, and for the
 * table.
 */
CATEGORY(CAT_SPINLOCK, "spinlock",
	 "a task spins for a contended spinlock or rwlock", CATEGORY_STOLEN,
	 .verdict = "locks", .column = "locks", .colour = 3)
CATEGORY(CAT_MUTEX, "mutex", "a task waits for a contended kernel mutex",
	 .verdict = "locks", .column = "locks")
CATEGORY(CAT_SMT, "smt",
	 "a task runs while a sibling thread of its core is busy",
	 CATEGORY_NO_LOSS)
CATEGORY(CAT_RUNDELAY, "rundelay", "a runnable task waits for a CPU",
	 CATEGORY_STOLEN, .verdict = "neighbour", .column = "rundelay",
	 .colour = 1)
CATEGORY(CAT_WAKELAT, "wakelat", "a woken task waits to run",
	 .part_of = "rundelay")
CATEGORY(CAT_THROTTLE, "throttle", "a runnable task is held by a CPU quota",
	 CATEGORY_STOLEN, .verdict = "own-quota", .column = "throttle",
	 .colour = 5)
CATEGORY(CAT_SOFTIRQ, "softirq", "softirq work runs on top of a task",
	 CATEGORY_STOLEN, .verdict = "interrupts", .column = "irq", .colour = 2)
CATEGORY(CAT_HARDIRQ, "hardirq", "an interrupt runs on top of a task",
	 CATEGORY_STOLEN, .verdict = "interrupts", .column = "irq", .colour = 4)
CATEGORY(CAT_SLEEP, "sleep", "a task is blocked",
	 CATEGORY_NO_LOSS | CATEGORY_NOT_EXPORTED)
CATEGORY(CAT_RWSEM, "rwsem", "a task waits for a contended rwsem",
	 .verdict = "locks", .column = "locks")
CATEGORY(CAT_STEAL, "steal", "the hypervisor runs something else",
	 CATEGORY_NO_EVENTS, .verdict = "hypervisor")
CATEGORY(CAT_MEMSTALL, "memstall",
	 "a task reclaims memory, or waits for a page that it had",
	 CATEGORY_STALL, .verdict = "memory-neighbour", .column = "memstall",
	 .colour = 7)
CATEGORY(CAT_IOWAIT, "iowait",
	 "a task waits for a disk, an I/O limit or a journal", CATEGORY_STALL,
	 .verdict = "disk-neighbour", .column = "iowait", .colour = 8)
