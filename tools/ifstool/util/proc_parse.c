// SPDX-License-Identifier: GPL-2.0-only

#include "util/parse.h"
#include "util/proc_parse.h"
#include "util/text.h"

#define BLANKS " \t"
#define WORD_END " \t\r\n"
#define PF_EXITING 0x4

/* Returns the line at *@text and steps over it; NULL at the end. */
static const char *next_line(const char **text)
{
	const char *line = *text;
	const char *end = strchrnul(line, '\n');

	*text = end + !!*end;
	return *line ? line : NULL;
}

static const char *skip_blanks(const char *p)
{
	return p + strspn(p, BLANKS);
}

static const char *next_word(const char *p)
{
	return skip_blanks(p + strcspn(p, WORD_END));
}

/* Returns how many numbers it took, at most @max. */
static size_t take_numbers(const char **p, uint64_t *numbers, size_t max)
{
	size_t nr = 0;

	for (; nr < max; nr++) {
		*p = skip_blanks(*p);
		if (parse_u64_prefix(p, &numbers[nr]))
			break;
	}
	return nr;
}

static bool take_name(const char **p, const char *stops, char *name)
{
	size_t len;

	*p = skip_blanks(*p);
	len = strcspn(*p, stops);
	if (!len || len >= DEVICE_NAME_MAX)
		return false;
	*(char *)mempcpy(name, *p, len) = '\0';
	*p += len;
	return true;
}

int proc_parse_stat(const char *text, struct cpu_ticks *ticks)
{
	const char *p = text_after(next_line(&text) ?: "", "cpu ");

	*ticks = (struct cpu_ticks){};
	if (!p || take_numbers(&p, ticks->field, CPU_FIELDS) <= CPU_IDLE)
		return -EBADMSG;
	while (text_after(next_line(&text) ?: "", "cpu"))
		ticks->nr_cpus++;
	return 0;
}

uint64_t cpu_ticks_advance(struct cpu_ticks *base, const struct cpu_ticks *now,
			   struct cpu_ticks *delta)
{
	uint64_t iowait = base->field[CPU_IOWAIT], sum = 0;

	for (int i = 0; i < CPU_FIELDS; i++) {
		delta->field[i] = sub_or_zero(now->field[i], base->field[i]);
		sum += delta->field[i];
	}
	delta->nr_cpus = now->nr_cpus;
	*base = *now;
	/* With NO_HZ, iowait dips and recovers: the recovery is not new time. */
	if (iowait - now->field[CPU_IOWAIT] <= sum)
		base->field[CPU_IOWAIT] = iowait;
	return sum;
}

int proc_parse_pid_stat(const char *text, struct pid_stat *stat)
{
	enum {
		STATE = 3,
		FLAGS = 9,
		UTIME = 14,
		STIME,
		THREADS = 20,
		START = 22
	};
	/* The name may hold blanks and brackets. */
	const char *p = strrchr(text, ')');
	uint64_t field[START + 1] = {};
	char state;

	if (!p)
		return -EBADMSG;
	p = skip_blanks(p + 1);
	state = *p;
	for (int i = STATE + 1; i <= START; i++) {
		p = next_word(p);
		p += *p == '-';
		if (parse_u64_prefix(&p, &field[i]))
			return -EBADMSG;
	}
	stat->cpu_ticks = field[UTIME] + field[STIME];
	stat->start_ticks = field[START];
	stat->exiting = field[FLAGS] & PF_EXITING;
	stat->ended = (state == 'Z' || state == 'X') && field[THREADS] <= 1;
	return 0;
}

int proc_parse_key(const char *text, const char *key, uint64_t *value)
{
	for (const char *p; (p = next_line(&text));) {
		p = text_after(p, key);
		if (!p)
			continue;
		p += strspn(p, BLANKS ":");
		if (!parse_u64_prefix(&p, value))
			return 0;
	}
	return -ENOENT;
}

bool proc_parse_nic(const char **text, struct nic_line *nic)
{
	enum {
		RX_BYTES,
		TX_BYTES = 8,
		NEEDED
	};
	uint64_t field[NEEDED];

	for (const char *p; (p = next_line(text));) {
		if (!take_name(&p, ":\n", nic->name) || *p++ != ':' ||
		    take_numbers(&p, field, NEEDED) < NEEDED)
			continue;
		nic->rx_bytes = field[RX_BYTES];
		nic->tx_bytes = field[TX_BYTES];
		return true;
	}
	return false;
}

bool proc_parse_disk(const char **text, struct disk_line *disk)
{
	enum {
		READS,
		READ_SECTORS = 2,
		WRITES = 4,
		WRITE_SECTORS = 6,
		BUSY_MS = 9,
		NEEDED = 11
	};
	uint64_t dev[2], field[NEEDED];

	for (const char *p; (p = next_line(text));) {
		if (take_numbers(&p, dev, 2) < 2 ||
		    !take_name(&p, WORD_END, disk->name) ||
		    take_numbers(&p, field, NEEDED) < NEEDED)
			continue;
		disk->dev = dev[0] << 32 | dev[1];
		disk->ios[0] = field[READS];
		disk->ios[1] = field[WRITES];
		disk->bytes[0] = field[READ_SECTORS] * 512;
		disk->bytes[1] = field[WRITE_SECTORS] * 512;
		disk->busy_ms = (uint32_t)field[BUSY_MS];
		return true;
	}
	return false;
}

bool proc_parse_device(const char *word, uint64_t *dev)
{
	uint64_t major, minor;

	if (parse_u64_prefix(&word, &major) || *word++ != ':' ||
	    parse_u64_prefix(&word, &minor))
		return false;
	*dev = major << 32 | minor;
	return true;
}

static uint64_t bytes_in(const char *word)
{
	static const char *const keys[] = { "rbytes=", "wbytes=", "Read ",
					    "Write " };
	uint64_t bytes;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *number = text_after(word, keys[i]);

		if (number && !parse_u64_prefix(&number, &bytes))
			return bytes;
	}
	return 0;
}

bool proc_parse_io(const char **text, struct io_line *io)
{
	for (const char *p; (p = next_line(text));) {
		if (!proc_parse_device(p, &io->dev))
			continue;
		/* Idle devices can precede, on one line, the one with the keys. */
		for (io->bytes = 0; !strchr(WORD_END, *p); p = next_word(p))
			if (!proc_parse_device(p, &io->dev))
				io->bytes += bytes_in(p);
		return true;
	}
	return false;
}

double link_bytes_per_s(uint64_t mbit_per_s)
{
	if (mbit_per_s == UINT16_MAX || mbit_per_s >= UINT32_MAX)
		return 0;
	return (double)mbit_per_s * 1e6 / 8;
}
