// SPDX-License-Identifier: GPL-2.0-only
/* The client of the injection module. */
#include <stdarg.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "selftest.h"

#define DEBUGFS "/sys/kernel/debug"
#define MODULE_DIR DEBUGFS "/ifs_inject/"

static bool module_present(void)
{
	return !access(MODULE_DIR "run", F_OK);
}

/* Returns false if there is no module to load. */
bool module_load(void)
{
	const char *given = getenv("IFS_MODULE");
	const char *path = given ?: "module/ifs_inject.ko";
	int fd;

	if (module_present())
		return true;
	fd = open(path, O_RDONLY);
	if (fd < 0 && !given)
		return false;
	require(fd >= 0, "%s: %m", path);
	require(!syscall(SYS_finit_module, fd, "", 0) || errno == EEXIST,
		"loading %s: %m", path);
	close(fd);
	if (!module_present())
		mount("debugfs", DEBUGFS, "debugfs", 0, NULL);
	require(module_present(), MODULE_DIR "run: %m");
	return true;
}

void need_module(void)
{
	if (!module_load())
		skip("needs ifs_inject.ko: build it and set IFS_MODULE");
}

/* Ends what a test that failed may have left running. */
void module_restore(void)
{
	char command[64];
	int i;

	if (try_write(MODULE_DIR "run", "calm"))
		return;
	for (i = 0; i < cpu_count(); i++) {
		snprintf(command, sizeof(command), "steal_rate cpu=%d",
			 cpu_at(i));
		try_write(MODULE_DIR "run", command);
	}
}

static struct report parse_report(const char *text)
{
	const char *victim = strstr(text, "\nvictim ");
	struct report report = {
		.count = keyed_value(text, "count="),
		.ns = keyed_value(text, "ns="),
		.nested_ns = keyed_value(text, "nested_ns="),
		.wait_ns = keyed_value(text, "wait_ns="),
		.backoffs = keyed_value(text, "backoffs="),
		.switches = keyed_value(text, "switches="),
		.pid = -1,
	};

	if (victim) {
		const char *comm = strstr(victim, "comm=") + strlen("comm=");

		report.pid = (pid_t)keyed_value(victim, "pid=");
		snprintf(report.comm, sizeof(report.comm), "%.*s",
			 (int)strcspn(comm, "\n"), comm);
	}
	for (; victim; victim = strstr(victim + 1, "\nvictim "))
		report.victims++;
	return report;
}

static const char *module_text(const char *file)
{
	static char text[4096];
	char path[128];

	snprintf(path, sizeof(path), MODULE_DIR "%s", file);
	require(!try_read(path, text, sizeof(text)), "%s: %m", path);
	return text;
}

s64 module_value(const char *file)
{
	return strtoll(module_text(file), NULL, 10);
}

struct report module_report(const char *file)
{
	return parse_report(module_text(file));
}

/* Leaves a refusal in the report's err. */
struct report try_inject(const char *command)
{
	int err, fd = open(MODULE_DIR "run", O_RDWR);
	struct report report;
	char text[4096];

	require(fd >= 0, MODULE_DIR "run: %m");
	err = write_fd(fd, command);
	read_fd(fd, text, sizeof(text));
	close(fd);
	report = parse_report(text);
	report.err = err;
	return report;
}

struct report inject(const char *fmt, ...)
{
	struct report report;
	char command[128];
	va_list args;

	va_start(args, fmt);
	vsnprintf(command, sizeof(command), fmt, args);
	va_end(args);
	report = try_inject(command);
	expect_unless_stalled(SEC, report.err != -ETIMEDOUT, "'%s' timed out",
			      command);
	require(!report.err, "'%s': %s", command, strerror(-report.err));
	return report;
}

static void pass_symbols(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	char line[1024];

	require(file, "/proc/kallsyms: %m");
	while (fgets(line, sizeof(line), file))
		if (strstr(line, "steal_"))
			try_write(MODULE_DIR "symbols", line);
	fclose(file);
}

bool steal_is_injected(void)
{
	return !try_write(MODULE_DIR "run", "steal_rate");
}

/* Returns false if the kernel does not account steal time to tasks. */
bool steal_setup(void)
{
	int err = try_inject("steal_rate percent=0").err;

	if (err == -ENOKEY) {
		pass_symbols();
		err = try_inject("steal_rate percent=0").err;
	}
	if (err == -ENOKEY)
		skip("needs CONFIG_KALLSYMS_ALL");
	require(!err || err == -EOPNOTSUPP, "steal_rate: %s", strerror(-err));
	return !err;
}
