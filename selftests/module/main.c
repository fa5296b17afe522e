// SPDX-License-Identifier: GPL-2.0-only
/*
 * Injects known interference and reports what was really injected.
 * This file is the debugfs interface; ../README.rst describes it.
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "inject.h"

/* Far from the lockup detectors' limits, even with interrupts off. */
#define MAX_US (2 * USEC_PER_SEC)

static const struct command {
	const char *name;
	int (*once)(struct inject_job *job);
} commands[] = {
	{ "hardirq", inject_hardirq },
	{ "irq", inject_irq },
	{ "timer", inject_timer },
	{ "call", inject_call },
	{ "softirq", inject_softirq },
	{ "ksoftirqd", inject_ksoftirqd },
	{ "work", inject_work },
	{ "stray_work", inject_stray_work },
	{ "ambush", inject_ambush },
	{ "storm", inject_storm },
	{ "calm", inject_calm },
	{ "hold", inject_hold },
	{ "wait", inject_wait },
	{ "drowse", inject_drowse },
	{ "huge_pages", inject_huge_pages },
	{ "reclaim", inject_reclaim },
	{ "steal", inject_steal },
	{ "steal_rate", inject_steal_rate },
};

static const struct argument {
	const char *name;
	size_t offset;
	unsigned int max;
} arguments[] = {
	{ "us", offsetof(struct inject_job, us), MAX_US },
	{ "cpu", offsetof(struct inject_job, cpu), INT_MAX },
	{ "count", offsetof(struct inject_job, count), INT_MAX },
	{ "gap_us", offsetof(struct inject_job, gap_us), MAX_US },
	{ "nest_us", offsetof(struct inject_job, nest_us), MAX_US },
	{ "period_us", offsetof(struct inject_job, period_us), MAX_US },
	{ "percent", offsetof(struct inject_job, percent), 100 },
	{ "sleep", offsetof(struct inject_job, sleep), 1 },
	{ "waiters", offsetof(struct inject_job, waiters), 64 },
};

static struct dentry *folder;

/* Not a mutex, so that it never shows in the counts under test. */
static DEFINE_SPINLOCK(reports_lock);
static char last_report[INJECT_TEXT];

static int parse_argument(struct inject_job *job, char *word)
{
	const char *name = strsep(&word, "=");
	const struct argument *arg;
	unsigned int value;

	if (!word && !job->lock) {
		job->lock = name;
		return 0;
	}
	for (arg = arguments; arg < arguments + ARRAY_SIZE(arguments); arg++) {
		if (!word || strcmp(name, arg->name))
			continue;
		if (kstrtouint(word, 10, &value) || value > arg->max)
			return inject_fail(job, -EINVAL,
					   "a value is not a number in range");
		*(unsigned int *)((char *)job + arg->offset) = value;
		return 0;
	}
	return inject_fail(job, -EINVAL, "no such argument");
}

static int parse_arguments(struct inject_job *job, char *text)
{
	char *word;
	int err = 0;

	job->cpu = INJECT_THIS_CPU;
	job->count = 1;
	job->period_us = USEC_PER_MSEC;
	while (!err && (word = strsep(&text, " \t\n")))
		if (*word)
			err = parse_argument(job, word);
	if (!err && job->cpu != INJECT_THIS_CPU &&
	    (job->cpu >= nr_cpu_ids || !cpu_possible(job->cpu)))
		return inject_fail(job, -ENXIO, "no such CPU");
	return err;
}

static int repeat(const struct command *command, struct inject_job *job)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < job->count && !err; i++) {
		if (i && signal_pending(current))
			return -EINTR;
		if (i && job->gap_us)
			usleep_range(job->gap_us, job->gap_us + 1);
		cond_resched();
		err = command->once(job);
	}
	return err;
}

static int execute(struct inject_job *job, char *text)
{
	const char *name = strsep(&text, " \t\n");
	int i, err = parse_arguments(job, text);

	if (err)
		return err;
	for (i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i].name))
			continue;
		if (job->lock && commands[i].once != inject_hold &&
		    commands[i].once != inject_wait)
			return inject_fail(job, -EINVAL, "expected NAME=VALUE");
		return repeat(&commands[i], job);
	}
	return inject_fail(job, -EINVAL, "no such command");
}

static void report(struct inject_job *job, char *text)
{
	int len;

	spin_lock(&reports_lock);
	len = inject_tally_print(&job->tally, text, INJECT_TEXT);
	if (job->error)
		scnprintf(text + len, INJECT_TEXT - len, "error: %s\n",
			  job->error);
	strscpy(last_report, text);
	spin_unlock(&reports_lock);
}

static char *copy_text(const char __user *buf, size_t len)
{
	return len > PAGE_SIZE ? ERR_PTR(-E2BIG) : memdup_user_nul(buf, len);
}

static ssize_t run_write(struct file *file, const char __user *buf, size_t len,
			 loff_t *pos)
{
	struct inject_job *job __free(kfree) = NULL;
	char *text = copy_text(buf, len);
	int err;

	if (IS_ERR(text))
		return PTR_ERR(text);
	job = kzalloc(sizeof(*job), GFP_KERNEL);
	if (!job) {
		kfree(text);
		return -ENOMEM;
	}
	inject_tally_init(&job->tally);
	err = execute(job, skip_spaces(text));
	report(job, file->private_data);
	kfree(text);
	*pos = 0;
	return err ?: len;
}

static int text_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(INJECT_TEXT, GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int run_open(struct inode *inode, struct file *file)
{
	int err = text_open(inode, file);

	if (err)
		return err;
	spin_lock(&reports_lock);
	strscpy(file->private_data, last_report, INJECT_TEXT);
	spin_unlock(&reports_lock);
	return 0;
}

static int storm_open(struct inode *inode, struct file *file)
{
	int err = text_open(inode, file);

	if (!err)
		inject_tally_print(&inject_storm_tally, file->private_data,
				   INJECT_TEXT);
	return err;
}

static ssize_t text_read(struct file *file, char __user *buf, size_t len,
			 loff_t *pos)
{
	const char *text = file->private_data;

	return simple_read_from_buffer(buf, len, pos, text, strlen(text));
}

static int text_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static ssize_t symbols_write(struct file *file, const char __user *buf,
			     size_t len, loff_t *pos)
{
	char *text = copy_text(buf, len), *rest = text, *line;

	if (IS_ERR(text))
		return PTR_ERR(text);
	while ((line = strsep(&rest, "\n")))
		inject_steal_symbol(line);
	kfree(text);
	return len;
}

static const struct file_operations run_fops = {
	.owner = THIS_MODULE,
	.open = run_open,
	.read = text_read,
	.write = run_write,
	.release = text_release,
};

static const struct file_operations storm_fops = {
	.owner = THIS_MODULE,
	.open = storm_open,
	.read = text_read,
	.release = text_release,
};

static const struct file_operations symbols_fops = {
	.owner = THIS_MODULE,
	.write = symbols_write,
};

static void __init create_files(void)
{
	folder = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("run", 0600, folder, NULL, &run_fops);
	debugfs_create_file("storm", 0400, folder, NULL, &storm_fops);
	debugfs_create_file("symbols", 0200, folder, NULL, &symbols_fops);
	debugfs_create_u32("irq", 0400, folder, &inject_line.irq);
	debugfs_create_u32("storm_irq", 0400, folder, &inject_storm_line.irq);
}

static int __init inject_init(void)
{
	int err = inject_locks_init();

	if (err)
		return err;
	err = inject_irq_init();
	if (err)
		goto out_locks;
	err = inject_storm_init();
	if (err)
		goto out_irq;
	create_files();
	return 0;

out_irq:
	inject_irq_exit();
out_locks:
	inject_locks_exit();
	return err;
}
module_init(inject_init);

static void __exit inject_exit(void)
{
	debugfs_remove(folder);
	inject_storm_exit();
	inject_irq_exit();
	inject_locks_exit();
}
module_exit(inject_exit);

MODULE_DESCRIPTION("Injects known interference for the cgroup_ifs selftests");
MODULE_LICENSE("GPL");
