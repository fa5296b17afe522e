// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "capture/input.h"

#define BUFFER_BYTES (INPUT_LINE_MAX + (128 << 10))
#define PROGRESS_NS (200 * NSEC_PER_MSEC)

int input_open(struct input *in, const char *path, struct reason *why)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				     fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	struct stat st;

	*in = (struct input){ .path = path };
	if (fd < 0)
		return reason_set(why, -errno, "%m");
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		in->size = st.st_size;
	in->progress_ns = clock_mono_ns() + PROGRESS_NS;
	in->file = gzdopen(fd, "r");
	if (!in->file)
		close(fd);
	in->buffer = malloc(BUFFER_BYTES + 1);
	if (!in->file || !in->buffer)
		return no_memory(why);
	in->at = in->buffer;
	in->end = in->buffer;
	*in->end = '\0';
	return 0;
}

static void show_progress(struct input *in)
{
	uint64_t now_ns = clock_mono_ns();

	if (now_ns < in->progress_ns)
		return;
	in->progress_ns = now_ns + PROGRESS_NS;
	if (in->size)
		msg_progress("%3.0f%% of %s",
			     100 * (double)gzoffset(in->file) /
				     (double)in->size,
			     in->path);
	else
		msg_progress("%" PRIu64 " lines of %s", in->line, in->path);
}

static int refill(struct input *in, struct reason *why)
{
	size_t kept = in->end - in->at;
	int got, code;

	in->at = memmove(in->buffer, in->at, kept);
	got = gzread(in->file, in->at + kept, BUFFER_BYTES - kept);
	gzerror(in->file, &code);
	if (got < 0 && code == Z_ERRNO)
		return reason_set(why, -errno, "%m");
	if (got < 0)
		return reason_set(why, -EINVAL,
				  "the compressed data is damaged");
	in->end = in->at + kept + got;
	*in->end = '\0';
	in->eof = !got;
	in->cut = code == Z_BUF_ERROR;
	show_progress(in);
	return 0;
}

/* A crash can leave a file that ends in zeroed blocks. */
static int skip_zeroed_tail(struct input *in, size_t len, struct reason *why)
{
	int err = 0;

	while (!err && in->line && !in->eof) {
		char *tail = in->at + len;

		if (*tail || memcmp(tail, tail + 1, in->end - tail) != 0)
			break;
		in->end = tail;
		err = refill(in, why);
	}
	if (err || in->at + len == in->end)
		return err;
	in->line++;
	return reason_set(
		why, -EINVAL,
		"it has NUL bytes, as a binary or UTF-16 file does; save it as CSV in UTF-8");
}

int input_peek(struct input *in, struct reason *why)
{
	for (;;) {
		size_t len = strcspn(in->at, "\r\n");
		const char *eol = in->at + len;
		bool nul = !*eol && eol < in->end;
		int err;

		if (len > INPUT_LINE_MAX) {
			in->line++;
			return reason_set(
				why, -E2BIG,
				"the line is longer than the limit of %d KiB",
				INPUT_LINE_MAX >> 10);
		}
		/* One byte more is needed to tell CR from CR LF. */
		if (!nul && (eol + 1 < in->end || in->eof))
			return in->at < in->end ? (int)len : -ENODATA;
		err = nul ? skip_zeroed_tail(in, len, why) : refill(in, why);
		if (err)
			return err;
	}
}

void input_close(struct input *in)
{
	msg_progress_end();
	if (in->file)
		gzclose(in->file);
	free(in->buffer);
}
