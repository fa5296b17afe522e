// SPDX-License-Identifier: GPL-2.0-only

#include "irq/irq.h"

/* The text passes through a buffer that stays in the cache: it can be 13 MB. */
#define CHUNK_BYTES (64 << 10)
#define MAX_LINE_BYTES (1 << 20)
#define TRIES \
	3 /* a CPU that comes or goes in mid-read changes the rows' width */

static int parse_whole_lines(struct irq_table *table, struct buffer *buf)
{
	const char *last = memrchr(buf->data, '\n', buf->len);
	size_t len = last ? last + 1 - buf->data : 0;
	int err = irq_parse_lines(table, buf->data, len);

	buf->len -= len;
	memmove(buf->data, buf->data + len, buf->len);
	return buf->len > MAX_LINE_BYTES ? -E2BIG : err;
}

static int parse_fd(struct irq_reader *reader, int fd)
{
	struct irq_table *table = &reader->spare;
	struct buffer *buf = &reader->buf;
	ssize_t got = 1;
	int err = 0;

	irq_parse_begin(table);
	for (buf->len = 0; got && !err;) {
		if (array_reserve(buf->data, buf->cap, buf->len + CHUNK_BYTES))
			return -ENOMEM;
		got = read(fd, buf->data + buf->len, CHUNK_BYTES);
		if (got < 0)
			return -errno;
		buf->len += got;
		reader->cost.bytes += got;
		err = got ? parse_whole_lines(table, buf) :
			    irq_parse_lines(table, buf->data, buf->len);
	}
	return err ?: irq_parse_end(table);
}

static int parse_file(struct irq_reader *reader, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = parse_fd(reader, fd);
	close(fd);
	return err;
}

static int explain(const struct irq_reader *reader, const char *path, int err,
		   struct reason *why)
{
	const struct irq_table *table = &reader->spare;

	if (err == -E2BIG)
		return reason_set(
			why, err,
			"%s is past the limits of %d CPUs, %d rows, %d counts and 1 MiB a line",
			path, IRQ_MAX_CPUS, IRQ_MAX_ROWS, IRQ_MAX_CELLS);
	if (err != -EBADMSG)
		return reason_set(why, err, "cannot read %s: %m", path);
	if (!reader->cost.bytes)
		return reason_set(
			why, err,
			"%s is empty; if a container masks it, mount the host's /proc and use --sysroot",
			path);
	if (!table->nr_cpus)
		return reason_set(
			why, err,
			"%s does not start with a header such as 'CPU0 CPU1'",
			path);
	return reason_set(
		why, err,
		"%s: row %zu is not a label, a colon and a 32-bit count for each of %zu CPUs",
		path, table->nr_rows + 1, table->nr_cpus);
}

int irq_reader_read(struct irq_reader *reader, struct reason *why)
{
	uint64_t start = clock_mono_ns(),
		 cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t window_ns = reader->read_ns ? start - reader->read_ns : 0;
	struct path path = sysroot_path("%s", reader->file);
	struct irq_table before = reader->table;
	int err = -EBADMSG;

	reader->cost.bytes = 0;
	for (int i = 0; i < TRIES && err == -EBADMSG; i++)
		err = parse_file(reader, path.s);
	if (!err)
		err = irq_counts_compute(&reader->counts,
					 window_ns ? &before : NULL,
					 &reader->spare, window_ns);
	if (err)
		return explain(reader, path.s, err, why);
	reader->table = reader->spare;
	reader->spare = before;
	reader->window_ns = window_ns;
	reader->read_ns = start;
	reader->cost.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	reader->cost.wall_ns = clock_mono_ns() - start;
	return 0;
}

void irq_reader_free(struct irq_reader *reader)
{
	irq_table_free(&reader->table);
	irq_table_free(&reader->spare);
	irq_counts_free(&reader->counts);
	buffer_free(&reader->buf);
}
