/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every category that this version knows, in the order of the kernel's rows. A
 * row gives CAT_ID and a struct category. It is included once for each.
 */
CATEGORY(SPINLOCK, "spinlock",
	 "a task spins for a contended spinlock or rwlock", CATEGORY_STOLEN,
	 .verdict = "locks", .column = "locks", .colour = 3)
CATEGORY(MUTEX, "mutex", "a task waits for a contended kernel mutex",
	 .verdict = "locks", .column = "locks")
CATEGORY(SMT, "smt", "a task runs while a sibling thread of its core is busy",
	 CATEGORY_NO_LOSS)
CATEGORY(RUNDELAY, "rundelay", "a runnable task waits for a CPU",
	 CATEGORY_STOLEN, .verdict = "neighbour", .column = "rundelay",
	 .colour = 1)
CATEGORY(WAKELAT, "wakelat", "a woken task waits to run", .part_of = "rundelay")
CATEGORY(THROTTLE, "throttle", "a runnable task is held by a CPU quota",
	 CATEGORY_STOLEN, .verdict = "own-quota", .column = "throttle",
	 .colour = 5)
CATEGORY(SOFTIRQ, "softirq", "softirq work runs on top of a task",
	 CATEGORY_STOLEN, .verdict = "interrupts", .column = "irq", .colour = 2)
CATEGORY(HARDIRQ, "hardirq", "an interrupt runs on top of a task",
	 CATEGORY_STOLEN, .verdict = "interrupts", .column = "irq", .colour = 4)
CATEGORY(SLEEP, "sleep", "a task is blocked",
	 CATEGORY_NO_LOSS | CATEGORY_NOT_EXPORTED)
CATEGORY(RWSEM, "rwsem", "a task waits for a contended rwsem",
	 .verdict = "locks", .column = "locks")
CATEGORY(STEAL, "steal", "the hypervisor runs something else",
	 CATEGORY_NO_EVENTS, .verdict = "hypervisor")
