// SPDX-License-Identifier: GPL-2.0-only
/* Global options, dispatch to a command, and the exit status. */
#include <locale.h>
#include <sys/stat.h>

#include "cmd/command.h"
#include "util/file.h"

struct globals {
	const char *sysroot;
	bool version;
};

static const struct opt global_options[] = {
	{ 0, "sysroot", "DIR", opt_string, offsetof(struct globals, sysroot),
	  "read proc and sys under DIR" },
	{ 'V', "version", NULL, opt_flag, offsetof(struct globals, version),
	  "show the version" },
	{},
};

static struct command *commands; /* sorted by name */
static void *config; /* lives, with what it points to, until exit */

void command_register(struct command *command)
{
	struct command **link = &commands;

	while (*link && strcmp((*link)->name, command->name) < 0)
		link = &(*link)->next;
	command->next = *link;
	*link = command;
}

static const struct command *find_command(const char *name)
{
	const struct command *command = commands;

	while (command && strcmp(command->name, name) != 0)
		command = command->next;
	return command;
}

static int print_overview(FILE *out, int status)
{
	fputs("Usage: ifstool [OPTION]... COMMAND [ARGUMENT]...\n"
	      "Measure the time taken from a cgroup, and by whom.\n\n"
	      "Commands:\n",
	      out);
	for (const struct command *c = commands; c; c = c->next)
		fprintf(out, "  %-12s%s\n", c->name, c->summary);
	fputs("\nOptions:\n", out);
	options_print(global_options, out);
	fputs("\n'ifstool COMMAND --help' describes a command.\n"
	      "Exit status: 0 done, 1 a gate failed, 2 error, 3 partial or inconclusive.\n",
	      out);
	return status;
}

static int print_help(const struct command *command)
{
	printf("Usage: ifstool %s %s\n%s\n\nOptions:\n", command->name,
	       command->usage ?: "[OPTION]...", command->summary);
	options_print(command->options, stdout);
	if (command->details)
		printf("\n%s", command->details);
	return STATUS_DONE;
}

static int run_command(const struct command *command, int argc, char **argv)
{
	struct reason why = {};
	int first, status;

	config = calloc(1, command->config_size + 1);
	if (!config) {
		msg_error("out of memory");
		return STATUS_ERROR;
	}
	if (command->defaults)
		memcpy(config, command->defaults, command->config_size);
	first = options_parse(command->options, config, argc, argv,
			      command->in_order);
	if (first < 0)
		return first == OPTIONS_HELP ? print_help(command) :
					       STATUS_ERROR;
	if (first < argc && !command->operands) {
		msg_error("unexpected argument '%s'; see 'ifstool %s --help'",
			  argv[first], command->name);
		return STATUS_ERROR;
	}
	status = command->run(config, argc - first, argv + first, &why);
	/* main() words a failure of standard output. */
	if (status < 0 && (*why.text || !ferror(stdout)))
		msg_error("%s", *why.text ? why.text : strerror(-status));
	return status < 0 ? STATUS_ERROR : status;
}

static bool use_sysroot(const char *dir)
{
	struct stat st;

	if (stat(dir, &st) || !S_ISDIR(st.st_mode)) {
		msg_error(
			"--sysroot %s: not a directory; give the one that holds proc and sys",
			dir);
		return false;
	}
	sysroot_set(dir);
	return true;
}

static int run_ifstool(int argc, char **argv)
{
	struct globals globals = {};
	int first = options_parse(global_options, &globals, argc, argv, true);
	const struct command *command;

	if (first < 0)
		return first == OPTIONS_HELP ?
			       print_overview(stdout, STATUS_DONE) :
			       STATUS_ERROR;
	if (globals.version) {
		puts("ifstool " IFSTOOL_VERSION);
		return STATUS_DONE;
	}
	if (first == argc)
		return print_overview(stderr, STATUS_ERROR);
	if (globals.sysroot && !use_sysroot(globals.sysroot))
		return STATUS_ERROR;
	command = find_command(argv[first]);
	if (!command) {
		msg_error("unknown command '%s'; see 'ifstool --help'",
			  argv[first]);
		return STATUS_ERROR;
	}
	return run_command(command, argc - first, argv + first);
}

int main(int argc, char **argv)
{
	const struct command *linked = find_command(basename(argv[0]));
	int status;

	/* Only the character set: numbers keep their point in every locale. */
	setlocale(LC_CTYPE, "");
	if (linked && linked->standalone) {
		msg_set_program(linked->name);
		status = run_command(linked, argc, argv);
	} else {
		status = run_ifstool(argc, argv);
	}
	msg_progress_end();
	if (fflush(stdout) || ferror(stdout)) {
		msg_error("cannot write to standard output: %s",
			  strerror(errno));
		return STATUS_ERROR;
	}
	return status;
}
