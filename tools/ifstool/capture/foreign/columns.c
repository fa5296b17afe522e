// SPDX-License-Identifier: GPL-2.0-only

#include "capture/foreign/foreign.h"

#define BOM "\xef\xbb\xbf"
#define TITLE_MAX_LINES 100

static const char *const titles[COLUMNS] = {
	"timestamp", "cgroup_id", "category", "metric_type", "value",
};

static void on_cell(void *text, size_t len, void *arg)
{
	struct columns *cols = arg;

	if (cols->nr_cells == COLUMNS_MAX)
		return;
	cols->start[cols->nr_cells++] = cols->text.len;
	if (buffer_append(&cols->text, text ?: "", len))
		cols->failed = true;
	else
		cols->text.len++;
}

static void on_row(int end, void *arg)
{
	((struct columns *)arg)->row_done = true;
}

/* libcsv's default counts a tab as padding, even if it is the separator. */
static int is_padding(unsigned char c)
{
	return c == ' ';
}

static void feed(struct columns *cols, const char *text, size_t len)
{
	if (csv_parse(&cols->parser, text, len, on_cell, on_row, cols) != len)
		cols->failed = true;
}

static void feed_line(struct columns *cols, const char *line, size_t len)
{
	size_t mark = strncmp(line, BOM, strlen(BOM)) ? 0 : strlen(BOM);

	feed(cols, line + mark, len - mark);
	feed(cols, "\n", 1);
}

static void begin_row(struct columns *cols)
{
	cols->text.len = 0;
	cols->nr_cells = 0;
	cols->row_done = false;
}

static char *cell_at(const struct columns *cols, size_t position)
{
	static char none[1];

	if (position >= cols->nr_cells || cols->failed)
		return none;
	return cell_trim(cols->text.data + cols->start[position]);
}

/* "Metric Type" and "# timestamp" will do: only letters count. */
static bool is_title(const char *cell, const char *title)
{
	for (; *cell; cell++) {
		title += *title == '_';
		if (isalnum((unsigned char)*cell) && tolower(*cell) != *title++)
			return false;
		if (!*title)
			return !cell[1];
	}
	return false;
}

/* Returns the set of columns that the line names when split at @separator. */
static unsigned int try_header(struct columns *cols, const char *line,
			       size_t len, char separator)
{
	unsigned int found = 0;

	cols->separator = separator;
	csv_set_delim(&cols->parser, separator);
	begin_row(cols);
	feed_line(cols, line, len);
	csv_fini(&cols->parser, NULL, NULL, NULL);
	cols->width = cols->nr_cells;
	cols->in_order = cols->width == COLUMNS;
	for (size_t i = cols->width; i--;) {
		for (size_t c = 0; c < COLUMNS; c++) {
			if (!is_title(cell_at(cols, i), titles[c]))
				continue;
			found |= 1U << c;
			cols->position[c] = i;
			cols->in_order &= i == c;
		}
	}
	return found;
}

static int no_header(struct input *in, unsigned int best, uint64_t best_line,
		     struct reason *why)
{
	bool empty = !in->line;

	in->line = best_line;
	if (empty)
		return reason_set(why, -EINVAL, "the file is empty");
	if (__builtin_popcount(best) >= 2)
		return reason_set(
			why, -EINVAL,
			"the header has no column '%s'; a capture has timestamp, cgroup_id, category, metric_type and value",
			titles[__builtin_ctz(~best)]);
	return reason_set(
		why, -EINVAL,
		"not a capture: expected the header timestamp,cgroup_id,category,metric_type,value");
}

int columns_find_header(struct columns *cols, struct input *in,
			struct reason *why)
{
	unsigned int best = 0;
	uint64_t best_line = 1;

	csv_init(&cols->parser, CSV_REPALL_NL);
	csv_set_space_func(&cols->parser, is_padding);
	while (in->line < TITLE_MAX_LINES) {
		int len = input_peek(in, why);
		char *line = in->at;

		if (len == -ENODATA)
			break;
		if (len < 0)
			return len;
		input_take(in, line + len);
		for (const char *separator = ",;\t|"; *separator; separator++) {
			unsigned int found =
				try_header(cols, line, len, *separator);

			if (found == (1U << COLUMNS) - 1)
				return 0;
			if (__builtin_popcount(found) >
			    __builtin_popcount(best)) {
				best = found;
				best_line = in->line;
			}
		}
	}
	return no_header(in, best, in->line ? best_line : 0, why);
}

static int gather_row(struct columns *cols, struct input *in,
		      struct reason *why)
{
	uint64_t first_line = in->line + 1;
	size_t bytes = 0;

	begin_row(cols);
	while (!cols->row_done && bytes <= INPUT_LINE_MAX) {
		int len = input_peek(in, why);

		if (len == -ENODATA && in->line == first_line)
			return 0;
		if (len == -ENODATA && bytes)
			break;
		if (len < 0)
			return len;
		feed_line(cols, in->at, len);
		cols->unended = !input_take(in, in->at + len);
		bytes += len + 1;
		if (cols->failed)
			return no_memory(why);
	}
	if (cols->row_done)
		return 0;
	in->line = first_line;
	return reason_set(why, -EINVAL, "a quote opens here and is not closed");
}

int columns_read(struct columns *cols, struct input *in, struct reason *why)
{
	int err = gather_row(cols, in, why);

	if (err)
		return err;
	cols->torn = !cols->row_done;
	for (size_t c = 0; c < COLUMNS; c++)
		cols->cell[c] = cell_at(cols, cols->position[c]);
	cols->overfull = false;
	for (size_t i = cols->width; i < cols->nr_cells; i++)
		cols->overfull |= *cell_at(cols, i) != '\0';
	return 0;
}

bool columns_at_header(const struct columns *cols)
{
	return is_title(cols->cell[COLUMN_VALUE], titles[COLUMN_VALUE]) &&
	       is_title(cols->cell[COLUMN_METRIC], titles[COLUMN_METRIC]);
}

void columns_free(struct columns *cols)
{
	csv_free(&cols->parser);
	buffer_free(&cols->text);
}
