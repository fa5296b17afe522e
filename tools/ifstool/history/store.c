// SPDX-License-Identifier: GPL-2.0-only
/* Opening the database, its tables, and statements. */
#include <endian.h>
#include <sys/stat.h>

#include "history/store.h"

#define APPLICATION_ID 0x49465348 /* "IFSH" */
#define VERSION_OFFSET 60 /* of user_version in a database's header */
#define BUSY_MS 2000
/* Times from the database stay below this, so that their sums fit. */
#define LATEST_NS (INT64_C(1) << 62)

static const char schema[] =
	"CREATE TABLE recordings(id INTEGER PRIMARY KEY, from_ns INTEGER,"
	" to_ns INTEGER, odometer_ns INTEGER, interval_ns INTEGER, boot TEXT,"
	" cause TEXT);"
	"CREATE TABLE spans(id INTEGER PRIMARY KEY AUTOINCREMENT,"
	" parent INTEGER, recording INTEGER, level INTEGER, detail INTEGER,"
	" from_ns INTEGER, to_ns INTEGER, first_ns INTEGER, last_ns INTEGER,"
	" odometer_ns INTEGER, bytes INTEGER);"
	"CREATE INDEX spans_below ON spans(parent, last_ns);"
	"CREATE INDEX roots ON spans(odometer_ns) WHERE parent <= 0;"
	"CREATE INDEX recent ON spans(odometer_ns, bytes)"
	" WHERE level = 1 AND detail = 1;"
	"CREATE TABLE blocks(id INTEGER PRIMARY KEY, data BLOB);"
	"CREATE TABLE incidents(from_ns INTEGER, to_ns INTEGER,"
	" recording INTEGER, lost_ns INTEGER, weight_ns INTEGER, cgroup TEXT,"
	" container TEXT, verdict TEXT, culprit TEXT, headline TEXT,"
	" UNIQUE(from_ns, cgroup));";

static void note_error(struct store *store, int code)
{
	const char *remedy = "";
	int err = -EIO, cause = sqlite3_system_errno(store->db);

	if (store->err || code == SQLITE_OK || code == SQLITE_ROW ||
	    code == SQLITE_DONE)
		return;
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
		err = -EBADMSG;
		remedy = "; move its folder aside to begin a new history";
	} else if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) {
		err = -ENOSPC;
		remedy = "; make room on that file system";
	} else if (code == SQLITE_NOMEM) {
		err = -ENOMEM;
	}
	store->err = reason_set(&store->why, err, "%s: %s%s", store->path.s,
				sqlite3_errmsg(store->db), remedy);
}

struct sqlite3_stmt *store_bind(struct store *store, const char *sql,
				const int64_t *number, size_t nr)
{
	struct sqlite3_stmt *row = NULL;

	if (!store->err)
		note_error(store,
			   sqlite3_prepare_v2(store->db, sql, -1, &row, NULL));
	for (size_t i = 1; row && i < nr; i++)
		sqlite3_bind_int64(row, (int)i, number[i]);
	return row;
}

bool store_next(struct store *store, struct sqlite3_stmt *row)
{
	int code = row && !store->err ? sqlite3_step(row) : SQLITE_DONE;

	note_error(store, code);
	return code == SQLITE_ROW;
}

void store_release(struct sqlite3_stmt **row)
{
	sqlite3_finalize(*row);
}

int64_t store_finish(struct store *store, struct sqlite3_stmt *row)
{
	int64_t first = 0;

	while (store_next(store, row))
		first = record_number(row, 0);
	sqlite3_finalize(row);
	return first;
}

int store_end(struct store *store)
{
	store_run(store, "COMMIT");
	if (store->db && !sqlite3_get_autocommit(store->db))
		sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
	return store->err;
}

static void run_script(struct store *store, const char *sql)
{
	if (!store->err)
		note_error(store,
			   sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

static void check_version(struct store *store, int64_t version)
{
	if (!store->err && version > STORE_VERSION)
		store->err = reason_set(
			&store->why, -EPROTO,
			"%s has version %" PRId64
			", and this ifstool knows version %d; upgrade ifstool, or choose another folder with --history",
			store->path.s, version, STORE_VERSION);
}

/* Before any statement, which would make or replay the write-ahead log. */
static void check_header(struct store *store)
{
	struct sqlite3_file *file = NULL;
	uint32_t magic = 0, version = 0;

	sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER,
			     &file);
	if (!file || !file->pMethods)
		return;
	file->pMethods->xRead(file, &magic, sizeof(magic), 0);
	file->pMethods->xRead(file, &version, sizeof(version), VERSION_OFFSET);
	if (!memcmp(&magic, "SQLi", sizeof(magic)))
		check_version(store, be32toh(version));
}

static void create_tables(struct store *store)
{
	run_script(store,
		   phrase("PRAGMA page_size = %d;"
			  "PRAGMA auto_vacuum = INCREMENTAL;"
			  "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
			  "PRAGMA application_id = %d;"
			  "PRAGMA user_version = %d;",
			  STORE_PAGE_BYTES, APPLICATION_ID, STORE_VERSION)
			   .s);
	run_script(store, schema);
	store_end(store);
}

/* SQLite gives its other files the mode of this one. */
static int find_file(struct store *store, const char *dir, bool to_write)
{
	const char *path = store->path.s;

	if (to_write && mknod(path, S_IFREG | 0600, 0) && errno != EEXIST)
		return reason_set(&store->why, -errno, "cannot make %s: %m",
				  path);
	if (!faccessat(AT_FDCWD, path, R_OK | (to_write ? W_OK : 0),
		       AT_EACCESS))
		return 0;
	if (errno == ENOENT || errno == ENOTDIR)
		return reason_set(
			&store->why, -ENOENT,
			"%s has no history; begin one with 'systemctl enable --now ifstool-record', or name its folder with --history",
			dir);
	return reason_set(
		&store->why, -errno,
		"cannot open %s: %m; a history is private to root and its recorder",
		path);
}

int store_open(struct store *store, const char *dir, bool to_write)
{
	int on = 1;

	/* No name may pass for a URI. */
	*store = (struct store){
		.path = path_of("%s%s/" STORE_FILE,
				text_after(dir, "file:") ? "./" : "", dir)
	};
	store->err = find_file(store, dir, to_write);
	if (store->err)
		return store->err;
	note_error(store, sqlite3_open_v2(store->path.s, &store->db,
					  to_write ? SQLITE_OPEN_READWRITE :
						     SQLITE_OPEN_READONLY,
					  NULL));
	if (store->err)
		return store->err;
	check_header(store);
	sqlite3_busy_timeout(store->db, BUSY_MS);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	/* Until it is known to be ours, closing it must write nothing. */
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	/* On a full disk, a reader could not make the log's files again. */
	sqlite3_file_control(store->db, "main", SQLITE_FCNTL_PERSIST_WAL, &on);
	check_version(store, store_run(store, "PRAGMA user_version"));
	if (!store_run(store, "SELECT count(*) FROM sqlite_schema") &&
	    !store->err) {
		if (!to_write)
			return store->err = reason_set(
				       &store->why, -ENODATA,
				       "%s has nothing recorded yet", dir);
		create_tables(store);
	}
	if (store_run(store, "PRAGMA application_id") != APPLICATION_ID &&
	    !store->err)
		store->err = reason_set(
			&store->why, -EPROTO,
			"%s is another program's database; choose another folder with --history",
			store->path.s);
	if (!store->err)
		sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
				  0, NULL);
	return store->err;
}

void store_close(struct store *store)
{
	sqlite3_close(store->db);
	store->db = NULL;
}

struct span record_span(struct store *store, struct sqlite3_stmt *row)
{
	int64_t n[10];

	for (size_t i = 0; i < ARRAY_SIZE(n); i++) {
		n[i] = record_number(row, (int)i);
		if (n[i] < 0 || n[i] >= LATEST_NS) {
			note_error(store, SQLITE_CORRUPT);
			n[i] = 0;
		}
	}
	return (struct span){ n[0], n[1], n[2], n[3], n[4],
			      n[5], n[6], n[7], n[8], n[9] };
}

int store_load(struct store *store, int64_t id, struct block *block)
{
	int err = -ESTALE;

	for_each_record(row, store, "SELECT data FROM blocks WHERE id = ?1",
			id) {
		const void *data = sqlite3_column_blob(row, 0);

		err = block_unpack(block, data, sqlite3_column_bytes(row, 0));
	}
	/* A sector that cannot be read is damage too. */
	if (store->err)
		err = store->err == -ENOMEM ? -ENOMEM : -EBADMSG;
	store->err = 0;
	return err;
}
