// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every sample repeats the same "CATEGORY,METRIC," keys, mostly in the same
 * order, after one "STAMP,CGROUP," place. So libcsv and row_parse() see a
 * key once, and later rows are matched against its raw bytes. A row that does
 * not match byte for byte takes the general path.
 */

#include "capture/foreign/foreign.h"
#include "capture/rows.h"

#define KEY_MAX_BYTES 400
#define SAFE_DIGITS 19 /* these cannot overflow */

struct known_key {
	struct known_key *next; /* what followed it last time */
	struct row_key meaning;
	size_t len;
	char text[]; /* the raw key, then the two cells that @meaning points into */
};

int scan_open(struct scan *scan, const char *path, struct reason *why)
{
	int err = input_open(&scan->input, path, why);

	return err ?: columns_find_header(&scan->columns, &scan->input, why);
}

static void forget_keys(struct scan *scan)
{
	for (size_t i = 0; scan->nr_keys; i++) {
		scan->nr_keys -= !!scan->slot[i];
		free(scan->slot[i]);
		scan->slot[i] = NULL;
	}
	scan->last = NULL;
}

static struct known_key **find_slot(struct scan *scan, const char *raw,
				    size_t len)
{
	for (size_t i = crc32(0, (const Bytef *)raw, len);; i++) {
		struct known_key **slot = &scan->slot[i % SCAN_SLOTS];

		if (!*slot ||
		    ((*slot)->len == len && !memcmp((*slot)->text, raw, len)))
			return slot;
	}
}

static void follow(struct scan *scan, struct known_key *key)
{
	if (scan->last)
		scan->last->next = key;
	scan->last = key;
}

/* The length of the key at @raw, if plain digits follow it up to @eol; or 0. */
static size_t key_len(const struct scan *scan, const char *raw, const char *eol)
{
	while (eol > raw && eol[-1] >= '0' && eol[-1] <= '9')
		eol--;
	return eol > raw && eol[-1] == scan->columns.separator ? eol - raw : 0;
}

static struct known_key *match_key(struct scan *scan, const char *raw)
{
	struct known_key *key = scan->last ? scan->last->next : NULL;
	size_t len;

	if (key && key->len < (size_t)(scan->input.end - raw) &&
	    !memcmp(raw, key->text, key->len))
		return key;
	len = key_len(scan, raw, raw + strcspn(raw, "\r\n"));
	return len ? *find_slot(scan, raw, len) : NULL;
}

static bool scan_known(struct scan *scan, struct capture_row *row)
{
	struct input *in = &scan->input;
	size_t skip = scan->place.len;
	struct known_key *key;
	uint64_t count = 0;
	char *digits, *at;

	if (!skip || skip >= (size_t)(in->end - in->at) ||
	    memcmp(in->at, scan->place.data, skip) != 0)
		return false;
	key = match_key(scan, in->at + skip);
	if (!key)
		return false;
	digits = in->at + skip + key->len;
	for (at = digits; *at >= '0' && *at <= '9'; at++)
		count = count * 10 + (*at - '0');
	if (at == digits || at - digits > SAFE_DIGITS || at + 1 >= in->end ||
	    (*at != '\n' && *at != '\r'))
		return false;
	input_take(in, at);
	follow(scan, key);
	*row = (struct capture_row){ NULL, NULL, &key->meaning, count,
				     (double)count };
	return true;
}

/* Remembers the line's place, if it is two cells with no quotes. */
static void learn_place(struct scan *scan, const char *line, size_t len)
{
	char separator = scan->columns.separator;
	const char *end = memchr(line, separator, len);

	if (end)
		end = memchr(end + 1, separator, line + len - end - 1);
	if (end && !memchr(line, '"', end - line))
		buffer_append(&scan->place, line, end + 1 - line);
}

static int learn_key(struct scan *scan, const char *raw, size_t len,
		     struct reason *why)
{
	char *const *cell = scan->columns.cell;
	struct known_key *key, **slot;
	char *category, *metric;

	if (scan->nr_keys == SCAN_SLOTS / 2)
		forget_keys(scan);
	slot = find_slot(scan, raw, len);
	if (*slot) {
		follow(scan, *slot);
		return 0;
	}
	/* Two cells with their NULs are no longer than the raw key. */
	key = calloc(1, sizeof(*key) + 2 * len);
	if (!key)
		return no_memory(why);
	key->len = len;
	category = mempcpy(key->text, raw, len);
	metric = stpcpy(category, cell[COLUMN_CATEGORY]) + 1;
	stpcpy(metric, cell[COLUMN_METRIC]);
	*slot = key;
	scan->nr_keys++;
	follow(scan, key);
	return row_parse(&key->meaning, category, metric, why);
}

/* @line is NULL if the row's raw bytes cannot stand for its cells. */
static int find_series(struct scan *scan, const char *line, size_t len,
		       struct capture_row *row, struct reason *why)
{
	char *const *cell = scan->columns.cell;
	size_t raw_len = 0;
	int err;

	if (line)
		learn_place(scan, line, len);
	if (line && scan->place.len)
		raw_len = key_len(scan, line + scan->place.len, line + len);
	if (!raw_len || raw_len > KEY_MAX_BYTES) {
		row->meaning = &scan->meaning;
		return row_parse(&scan->meaning, cell[COLUMN_CATEGORY],
				 cell[COLUMN_METRIC], why);
	}
	err = learn_key(scan, line + scan->place.len, raw_len, why);
	if (!err)
		row->meaning = &scan->last->meaning;
	return err;
}

static int read_value(struct scan *scan, struct capture_row *row,
		      struct reason *why)
{
	const char *text = scan->columns.cell[COLUMN_VALUE];
	enum row_kind kind = row->meaning->kind;
	bool negative;
	int err;

	if (kind == ROW_GAUGE)
		return cell_real(text, &row->real, why);
	err = cell_count(text, &scan->grouping, &row->count, &negative, why);
	if (err || !negative)
		return err;
	/* openEuler prints a bucket's count through an int. */
	if (kind != ROW_BUCKET || row->count > 1ULL << 31)
		return reason_set(why, -EINVAL, "the counter %s is negative",
				  text);
	row->count = (uint32_t)-row->count;
	return 0;
}

/* A blank row, a repeated header, or a remark that someone typed. */
static bool is_filler(struct scan *scan)
{
	const struct columns *cols = &scan->columns;
	char *const *cell = cols->cell;

	if (columns_at_header(cols)) {
		scan->headers++;
		return true;
	}
	if (*cell[COLUMN_STAMP] == '#')
		return true;
	if (*cell[COLUMN_CATEGORY] || *cell[COLUMN_METRIC])
		return false;
	if (!*cell[COLUMN_STAMP] && !*cell[COLUMN_CGROUP] &&
	    !*cell[COLUMN_VALUE])
		return true;
	/* Every stamp that a tool writes starts with a digit. */
	if (cols->unended && *cell[COLUMN_STAMP] >= '0' &&
	    *cell[COLUMN_STAMP] <= '9')
		return false;
	if (!scan->warned)
		msg_warn(
			"%s: line %" PRIu64
			": skipping rows that have no category and no metric_type",
			scan->input.path, scan->input.line);
	scan->warned = true;
	return true;
}

static int check_cells(const struct columns *cols, struct reason *why)
{
	if (cols->overfull)
		return reason_set(
			why, -EINVAL,
			"the row has more cells than the header; put quotes around a cell that holds '%c'",
			cols->separator);
	if (cols->torn || !*cols->cell[COLUMN_METRIC])
		return reason_set(why, -EINVAL,
				  "the row stops short of its metric_type");
	if (!*cols->cell[COLUMN_CGROUP])
		return reason_set(why, -EINVAL, "the cgroup_id is empty");
	return 0;
}

/* Leaves row->meaning NULL for a row that is to be skipped. */
static int scan_general(struct scan *scan, struct capture_row *row,
			struct reason *why)
{
	struct columns *cols = &scan->columns;
	struct input *in = &scan->input;
	int len = input_peek(in, why), err;
	uint64_t number = in->line + 1;
	const char *line = in->at;

	*row = (struct capture_row){};
	scan->place.len = 0;
	err = len < 0 ? len : columns_read(cols, in, why);
	if (err || (!cols->torn && is_filler(scan)))
		return err;
	if (!cols->in_order || cols->nr_cells != COLUMNS ||
	    in->line != number || cols->unended)
		line = NULL;
	row->stamp = cols->cell[COLUMN_STAMP];
	row->cgroup = cols->cell[COLUMN_CGROUP];
	row->unended = cols->unended;
	err = check_cells(cols, why) ?: find_series(scan, line, len, row, why);
	if (!err && row->meaning->kind != ROW_UNKNOWN)
		err = read_value(scan, row, why);
	else if (!err)
		scan->place.len = 0;
	if (err == -EINVAL && (cols->unended || cols->torn)) {
		scan->torn = true;
		return -ENODATA;
	}
	return err;
}

int scan_next(struct scan *scan, struct capture_row *row, struct reason *why)
{
	int err;

	do {
		err = scan_known(scan, row) ? 0 : scan_general(scan, row, why);
	} while (!err && (!row->meaning || row->meaning->kind == ROW_UNKNOWN));
	return err;
}

void scan_close(struct scan *scan)
{
	forget_keys(scan);
	buffer_free(&scan->place);
	columns_free(&scan->columns);
	input_close(&scan->input);
}
