/*
 * A connection to the fabric's SQLite database, for one thread at a time.
 *
 * The first failure sticks: later statements do nothing until database_finish() reports it. So
 * code that reads or writes many rows checks once, at the end.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

struct database;

/* Creates or migrates it, and keeps every other writer out until it is closed. */
struct database *database_open_writer(const char *path, GError **error);
struct database *database_open_reader(const char *path, GError **error);
void database_close(struct database *database); /* accepts NULL */

typedef struct database Database;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_close)

/* Writes a copy as of one moment to a new file, outside any transaction. */
bool database_back_up(struct database *database, const char *path, GError **error);

const char *database_path(const struct database *database);

/* From now on a statement fails once the function, if not NULL, returns true. */
void database_watch(struct database *database, int (*is_overdue)(void *context), void *context);

/* A transaction: a consistent view for a reader, all or nothing for the writer. */
void database_begin(struct database *database);
bool database_finish(struct database *database, GError **error);

/*
 * Prepares `sql`, which must be a string that lasts, and binds an argument for each letter of
 * `types`: i for int64_t or uint64_t, n for the same with 0 as NULL, u for unsigned, t for text, b
 * for a GByteArray. Nothing is copied. The statement is borrowed until the same SQL is used again.
 */
sqlite3_stmt *database_query(struct database *database, const char *sql, const char *types, ...);

/* Moves to the next row. False at the end, and on failure. */
bool database_next(struct database *database, sqlite3_stmt *statement);

/* NULL for SQL's NULL. Lasts until the statement moves on. */
static inline const char *database_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

/* Runs a statement to its end. */
void database_drain(struct database *database, sqlite3_stmt *statement);
#define database_run(database, ...) database_drain(database, database_query(database, __VA_ARGS__))

/* The first column of the first row; 0 if there is none. */
int64_t database_first(struct database *database, sqlite3_stmt *statement);
#define database_integer(database, ...)                                                            \
    database_first(database, database_query(database, __VA_ARGS__))

/* Fails the transaction, for stored data that makes no sense. */
void database_report_damage(struct database *database, const char *table);
