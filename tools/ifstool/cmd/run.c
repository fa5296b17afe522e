// SPDX-License-Identifier: GPL-2.0-only
/* ifstool run: repeat a command, with a fresh cgroup and a capture each time. */
#include <dirent.h>
#include <sys/wait.h>

#include "capture/capture.h"
#include "cgroup/target.h"
#include "cmd/command.h"
#include "feed/feed.h"
#include "model/meta.h"
#include "util/child.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/ticker.h"

#define CGROUP_NAME "ifstool-run"
#define VERSUS "--versus"
#define STOP_GRACE_NS (2 * NSEC_PER_SEC)

struct run_config {
	uint64_t runs;
	uint64_t warmup;
	uint64_t interval_ns;
	const char *output;
	const char *source;
	bool append, record_command;
};

/* One of the commands under test. */
struct tested {
	const char *label;
	char **argv;
	struct path dir;
	struct meta meta;
	uint64_t last; /* the number of the newest capture in dir */
	uint64_t held; /* captures in dir at the start */
};

struct run_series {
	const struct run_config *config;
	struct host *host;
	struct tested sides[2];
	size_t nr_sides;
	struct short_text
		source; /* once chosen, so that every run has the same */
	struct reason *why;
	sigset_t child_mask;
	uint64_t kept, failed;
	int claims[3]; /* the folder, and its base and curr */
	size_t nr_claims;
};

struct trial {
	struct recorder rec;
	struct run_series *series;
	struct tested *side;
	struct scratch cgroup;

	struct child child;
	int exit_status;
	uint64_t start_ns, wall_ns;
};

static int fail(const struct run_series *series, int err, const char *object)
{
	return reason_set(series->why, err, "%s: %m", object);
}

/* Lets the command end by itself; removing the cgroup kills it otherwise. */
static int interrupt(struct trial *trial, int signal)
{
	uint64_t end_ns = clock_mono_ns() + STOP_GRACE_NS;

	kill(trial->child.pid, signal);
	while (!child_ended(&trial->child, &trial->exit_status) &&
	       clock_mono_ns() < end_ns)
		usleep(10000);
	return -EINTR;
}

static int on_event(void *owner, enum ticker_event event)
{
	struct trial *trial = owner;
	struct feed *feed = owner;

	if (feed->ticker.ending)
		return interrupt(trial, feed->ticker.signal);
	feed->stop = child_ended(&trial->child, &trial->exit_status);
	trial->wall_ns = clock_mono_ns() - trial->start_ns;
	return feed->stop || event == TICKER_TICK;
}

/* The command starts after the first sample. */
static int on_round(void *owner)
{
	struct trial *trial = owner;
	struct feed *feed = owner;
	const char *program = trial->side->argv[0];
	int err;

	if (feed->exhausted)
		return reason_set(feed->why, -ENODEV,
				  "%s: the cgroup was removed during the run",
				  trial->cgroup.target->name);
	err = feed->rounds > 1 ? 0 : ticker_catch(&feed->ticker, SIGCHLD);
	if (err || feed->rounds > 1)
		return err;
	trial->start_ns = clock_mono_ns();
	err = child_release(&trial->child);
	return reason_if(feed->why, err, "cannot run %s: %m%s", program,
			 strchr(program, ' ') ?
				 "; for a shell command, use: sh -c '...'" :
				 "");
}

/* The move into the cgroup takes milliseconds, so it precedes the clock. */
static int execute(struct trial *trial)
{
	struct run_series *series = trial->series;
	struct feed *feed = &trial->rec.feed;
	int err = child_start(&trial->child, trial->side->argv,
			      &series->child_mask);

	if (err)
		return fail(series, err, "cannot start a process");
	series->source =
		short_text("%s", sampler_source(feed->sampler)->ops->name);
	/* The real name has our process id, which would differ between series. */
	TAILQ_FIRST(&feed->cgroups)->name = CGROUP_NAME;
	err = meta_copy(feed->meta, &trial->side->meta);
	err = err ?: scratch_enter(&trial->cgroup, trial->child.pid, feed->why);
	err = err ?: feed_run(feed);
	/* A signal from now on waits for the next run. */
	ticker_close(&feed->ticker);
	return err;
}

static int describe(const struct trial *trial, const char *title,
		    struct meta *closing)
{
	const struct snapshot *sum = &trial->rec.sum;
	uint64_t cpu_ns = 0, stolen_ns = 0;
	bool has_cpu = !cpu_stat_usage_ns(trial->cgroup.target, &cpu_ns);
	bool has_stolen = snapshot_stolen(sum, &stolen_ns);

	msg_info("%s: exit %d, wall %s, CPU %s, stolen %s%s", title,
		 trial->exit_status, text_ns((double)trial->wall_ns).s,
		 has_cpu ? text_ns((double)cpu_ns).s : "unknown",
		 snapshot_stolen_at_least(sum) ? "at least " : "",
		 has_stolen ? text_ns((double)stolen_ns).s : "unknown");
	meta_u64(closing, "run", trial->side->last + 1);
	meta_int(closing, "exit_status", trial->exit_status);
	meta_u64(closing, "wall_ns", trial->wall_ns);
	return has_cpu ? meta_u64(closing, "cpu_ns", cpu_ns) : closing->err;
}

static int record(struct trial *trial, const char *path, const char *title)
{
	struct run_series *series = trial->series;
	const struct run_config *config = series->config;
	struct query query = { .source = *series->source.s ? series->source.s :
							     config->source };
	struct meta closing = { 0 };
	const char *dir;
	struct reason left;
	int ret = scratch_create(&trial->cgroup, series->host, CGROUP_NAME,
				 series->why);

	if (ret)
		return ret;
	dir = trial->cgroup.target->dir[trial->cgroup.target->hier];
	query.selection.cgroups = (struct strings){ &dir, 1 };
	trial->rec = (struct recorder){
		{ &query, series->why, SOURCE_CULPRITS, config->interval_ns,
		  .wake = on_event },
		.output = path,
		.record_command = config->record_command,
		.quiet = *series->source.s,
		.round = on_round,
	};
	ret = recorder_open(&trial->rec) ?: execute(trial);
	ret = ret ?: describe(trial, title, &closing);
	ret = recorder_close(&trial->rec, ret ? NULL : &closing) ?: ret;
	child_stop(&trial->child);
	if (scratch_remove(&trial->cgroup, &left)) {
		if (ret)
			msg_error("%s", left.text);
		ret = ret ?: reason_set(series->why, -EBUSY, "%s", left.text);
	}
	meta_free(&closing);
	return ret;
}

/* A capture gets its name once it is whole, so diff never reads part of one. */
static int run_once(struct run_series *series, struct tested *side,
		    uint64_t round)
{
	const struct run_config *config = series->config;
	struct trial trial = { .series = series, .side = side };
	char whole[PATH_MAX + 32], part[sizeof(whole) + 8];
	bool keep = round >= config->warmup;
	struct short_text title =
		short_text("%s%s %" PRIu64 " of %" PRIu64, side->label,
			   keep ? "run" : "warm-up",
			   round + 1 - (keep ? config->warmup : 0),
			   keep ? config->runs : config->warmup);
	int ret;

	snprintf(whole, sizeof(whole), "%s/run-%03" PRIu64 ".csv", side->dir.s,
		 side->last + 1);
	snprintf(part, sizeof(part), "%s.part", whole);
	unlink(part); /* of a run that was killed */
	ret = record(&trial, part, title.s);
	ret = output_publish(part, whole, ret ?: !keep, series->why);
	if (ret)
		return ret < 0 ? ret : 0;
	side->last++;
	series->kept++;
	series->failed += trial.exit_status != 0;
	return 0;
}

/* A B, B A, A B: neither a drift nor going first favours one side. */
static int run_all(struct run_series *series)
{
	uint64_t rounds = series->config->warmup + series->config->runs;
	size_t nr = series->nr_sides;
	int ret = 0;

	for (uint64_t round = 0; round < rounds && !ret; round++)
		for (size_t i = 0; i < nr && !ret; i++)
			ret = run_once(series, &series->sides[(round + i) % nr],
				       round);
	return ret;
}

static int find_last_run(const struct run_series *series, struct tested *side)
{
	DIR *dir = opendir(side->dir.s);
	const struct dirent *ent;

	if (!dir)
		return fail(series, -errno, side->dir.s);
	while ((ent = readdir(dir))) {
		const char *rest = text_after(ent->d_name, "run-");
		uint64_t number;

		side->held += run_files_is_run(ent->d_name);
		if (rest && !parse_u64_prefix(&rest, &number) &&
		    (!strcmp(rest, ".csv") || !strcmp(rest, ".csv.gz")))
			side->last = max_u64(side->last, number);
	}
	return closedir(dir);
}

/* Held until the series ends, so that no other takes the same numbers. */
static int claim_dir(struct run_series *series, struct path *dir,
		     const char *folder)
{
	int fd, ret;

	if (snprintf(dir->s, PATH_MAX, "%s%s", series->config->output,
		     folder) >= PATH_MAX)
		return fail(series, -ENAMETOOLONG, "-o");
	ret = file_make_dirs(dir->s);
	if (ret)
		return fail(series, ret, dir->s);
	fd = open(dir->s, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return fail(series, -errno, dir->s);
	series->claims[series->nr_claims++] = fd;
	if (output_claim(fd))
		return 0;
	return reason_set(
		series->why, -EBUSY,
		"%s: another process is writing runs there; wait for it, or choose another folder",
		dir->s);
}

static int note_command(struct tested *side, bool show)
{
	struct buffer text = { 0 };
	int ret = 0;

	for (char **arg = side->argv; *arg && !ret; arg++)
		ret = buffer_append(&text, " ", arg != side->argv) ?:
			      buffer_append(&text, *arg, strlen(*arg));
	ret = ret   ?:
		      secret_record(&side->meta, SECRET_COMMAND, text.data,
				    show);
	buffer_free(&text);
	return ret;
}

static int prepare(struct run_series *series, struct tested *side,
		   const char *folder)
{
	const struct run_config *config = series->config;
	int ret = claim_dir(series, &side->dir, folder) ?:
			  find_last_run(series, side);

	if (!ret && side->last && !config->append)
		return reason_set(
			series->why, -EEXIST,
			"%s already holds runs; choose another folder, or add to them with --append",
			side->dir.s);
	if (!ret && side->held + config->runs > RUN_FILES_MAX)
		return reason_set(
			series->why, -E2BIG,
			"%s would hold more than the %d runs that diff reads; choose another folder",
			side->dir.s, RUN_FILES_MAX);
	return ret ?: note_command(side, config->record_command);
}

/* Returns what is wrong with the command line, or NULL. */
static const char *split_commands(struct run_series *series, int argc,
				  char **argv)
{
	const struct run_config *config = series->config;

	series->sides[0] = (struct tested){ .label = "", .argv = argv };
	series->nr_sides = 1;
	for (int i = 0; i < argc; i++) {
		if (strcmp(argv[i], VERSUS) != 0)
			continue;
		if (series->nr_sides++ > 1)
			return VERSUS " may be given once";
		argv[i] = NULL;
		series->sides[0].label = "base ";
		series->sides[1] = (struct tested){ "curr ", &argv[i + 1] };
	}
	if (!argc || !argv[0] || !series->sides[series->nr_sides - 1].argv[0])
		return "a command is missing, as in: ifstool run -o DIR -- COMMAND";
	if (!config->output || !*config->output)
		return "-o DIR is missing: it names the folder for the captures";
	if (config->runs > RUN_FILES_MAX || config->warmup > RUN_FILES_MAX)
		return "--runs and --warmup are at most 100000";
	return NULL;
}

static int prepare_all(struct run_series *series)
{
	struct path top;
	int ret = host_open(sysroot(), &series->host, series->why);

	if (ret)
		return ret;
	if (series->nr_sides == 1)
		return prepare(series, &series->sides[0], "");
	return claim_dir(series, &top, "")			   ?:
		       prepare(series, &series->sides[0], "/base") ?:
		       prepare(series, &series->sides[1], "/curr");
}

static int conclude(const struct run_series *series, int ret)
{
	if (ret == -EINTR) {
		msg_info("interrupted; kept %" PRIu64 " whole runs",
			 series->kept);
		return STATUS_PARTIAL;
	}
	if (ret)
		return ret;
	if (series->failed) {
		msg_warn("the command failed in %" PRIu64 " of %" PRIu64
			 " runs",
			 series->failed, series->kept);
		return STATUS_PARTIAL;
	}
	if (series->nr_sides == 2)
		msg_info("next: ifstool diff -b %s -c %s",
			 series->sides[0].dir.s, series->sides[1].dir.s);
	return STATUS_DONE;
}

static int run_run(void *config, int argc, char **argv, struct reason *why)
{
	struct run_series series = { .config = config, .why = why };
	const char *problem = split_commands(&series, argc, argv);
	sigset_t stop;
	int status;

	if (problem)
		return reason_set(why, -EINVAL, "%s", problem);
	/* One that comes between two runs waits for the next run's ticker. */
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigaddset(&stop, SIGHUP);
	sigprocmask(SIG_BLOCK, &stop, &series.child_mask);
	pipe_guard_stdio();
	signal(SIGCHLD, SIG_DFL);
	status = conclude(&series, prepare_all(&series) ?: run_all(&series));
	meta_free(&series.sides[0].meta);
	meta_free(&series.sides[1].meta);
	while (series.nr_claims)
		close(series.claims[--series.nr_claims]);
	host_close(series.host);
	return status;
}

#define AT(member) offsetof(struct run_config, member)

static const struct opt options[] = {
	{ 'o', "output", "DIR", opt_string, AT(output),
	  "write DIR/run-001.csv and so on; for two commands, in DIR/base and DIR/curr" },
	{ 'n', "runs", "N", opt_count, AT(runs),
	  "runs of each command (default 10)" },
	{ 'w', "warmup", "N", opt_u64, AT(warmup),
	  "runs to make first and discard (default 0)" },
	{ 'i', "interval", "SEC", opt_interval, AT(interval_ns),
	  "time between samples (default 1)" },
	{ 0, "source", "NAME", opt_string, AT(source), source_help.s },
	{ 0, "append", NULL, opt_flag, AT(append),
	  "add to the runs that DIR already holds" },
	{ 0, "record-command", NULL, opt_flag, AT(record_command),
	  "record the arguments and the whole kernel command line, with any secrets" },
	{}
};

static const struct run_config defaults = {
	.runs = 10,
	.interval_ns = NSEC_PER_SEC,
};

static struct command run_command = {
	.name = "run",
	.summary = "Repeat a command in a fresh cgroup, one capture a run",
	.usage = "[OPTION]... -o DIR -- COMMAND [" VERSUS " COMMAND]",
	.details = "Examples:\n"
		   "  ifstool run --runs 10 --warmup 1 -o before -- ./bench\n"
		   "  ifstool run -o ab -- ./bench-old " VERSUS
		   " ./bench-new\n",
	.options = options,
	.defaults = &defaults,
	.config_size = sizeof(defaults),
	.operands = true,
	.in_order = true,
	.run = run_run,
};
COMMAND(run_command)
