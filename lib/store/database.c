#include "store/database.h"

#include "model/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x46414257 /* "FABW" */, BUSY_TIMEOUT_MS = 2000, FILE_MODE = 0640 };
enum { STEPS_BETWEEN_CHECKS = 2000 };

extern const char *const schema_migrations[];

struct database {
    sqlite3 *connection;
    char *path;
    int lock_fd; /* -1 for a reader */
    GHashTable *statements;
    GError *failure;
};

static void fail(struct database *database)
{
    if (!database->failure)
        error_set(&database->failure, "%s: %s", database->path,
                  sqlite3_errmsg(database->connection));
}

void database_report_damage(struct database *database, const char *table)
{
    if (!database->failure)
        error_set(&database->failure, "%s: the table %s is damaged", database->path, table);
}

const char *database_path(const struct database *database)
{
    return database->path;
}

void database_watch(struct database *database, int (*is_overdue)(void *context), void *context)
{
    sqlite3_progress_handler(database->connection, STEPS_BETWEEN_CHECKS, is_overdue, context);
}

static void execute(struct database *database, const char *sql)
{
    if (!database->failure &&
        sqlite3_exec(database->connection, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(database);
}

static void bind_argument(sqlite3_stmt *statement, int index, char type, va_list *arguments)
{
    if (type == 't') {
        sqlite3_bind_text(statement, index, va_arg(*arguments, const char *), -1, SQLITE_STATIC);
    } else if (type == 'b') {
        const GByteArray *bytes = va_arg(*arguments, const GByteArray *);
        sqlite3_bind_blob(statement, index, bytes->data, bytes->len, SQLITE_STATIC);
    } else if (type == 'u') {
        sqlite3_bind_int64(statement, index, va_arg(*arguments, unsigned));
    } else {
        int64_t value = va_arg(*arguments, int64_t);
        if (type == 'n' && !value)
            sqlite3_bind_null(statement, index);
        else
            sqlite3_bind_int64(statement, index, value);
    }
}

sqlite3_stmt *database_query(struct database *database, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = g_hash_table_lookup(database->statements, sql);
    if (!statement) {
        if (sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL) != SQLITE_OK) {
            fail(database);
            return NULL;
        }
        g_hash_table_insert(database->statements, (void *)sql, statement);
    }
    sqlite3_reset(statement);
    va_list arguments;
    va_start(arguments, types);
    for (int index = 0; types[index]; index++)
        bind_argument(statement, index + 1, types[index], &arguments);
    va_end(arguments);
    return statement;
}

bool database_next(struct database *database, sqlite3_stmt *statement)
{
    if (database->failure)
        return false;
    int result = sqlite3_step(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        fail(database);
    return result == SQLITE_ROW;
}

void database_drain(struct database *database, sqlite3_stmt *statement)
{
    while (database_next(database, statement))
        continue;
}

int64_t database_first(struct database *database, sqlite3_stmt *statement)
{
    int64_t value = database_next(database, statement) ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return value;
}

void database_begin(struct database *database)
{
    execute(database, database->lock_fd < 0 ? "BEGIN" : "BEGIN IMMEDIATE");
}

static void reset_statement(void *sql, void *statement, void *unused)
{
    sqlite3_reset(statement);
}

bool database_finish(struct database *database, GError **error)
{
    /* A statement left part-read would keep the transaction open. */
    g_hash_table_foreach(database->statements, reset_statement, NULL);
    execute(database, "COMMIT");
    /* A reader's cache would be void after the next sweep anyway. */
    if (database->lock_fd < 0)
        sqlite3_db_release_memory(database->connection);
    if (!database->failure)
        return true;
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    g_propagate_error(error, g_steal_pointer(&database->failure));
    return false;
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

static struct database *connect_to(const char *path, int lock_fd)
{
    struct database *database = g_new0(struct database, 1);
    database->path = g_strdup(path);
    database->lock_fd = lock_fd;
    database->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    /* Absolute, because SQLite gives some names, such as ":memory:", a meaning. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    int mode = lock_fd < 0 ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    if (sqlite3_open_v2(absolute, &database->connection, mode | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        fail(database);
    else
        sqlite3_busy_timeout(database->connection, BUSY_TIMEOUT_MS);
    return database;
}

void database_close(struct database *database)
{
    if (!database)
        return;
    g_hash_table_unref(database->statements);
    sqlite3_close(database->connection);
    /* Last, because closing any descriptor of a file drops the process's POSIX locks on it. */
    if (database->lock_fd >= 0)
        close(database->lock_fd);
    g_clear_error(&database->failure);
    g_free(database->path);
    g_free(database);
}

static int lock_file(const char *path, GError **error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (fd < 0) {
        error_set(error, "cannot open the database %s: %s. Choose another with --db", path,
                  g_strerror(errno));
    } else if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        error_set(error, "another fabwatchd is using %s. Stop it, or choose another with --db",
                  path);
        close(fd);
        fd = -1;
    }
    return fd;
}

/* Only reads, so that a file which is not ours to change is left as it was. */
static bool check_ours(struct database *database, int64_t version, GError **error)
{
    bool is_empty = !database_integer(database, "SELECT count(*) FROM sqlite_master", "");
    bool is_ours = database_integer(database, "PRAGMA application_id", "") == APPLICATION_ID;
    if (database->failure)
        return error_set(error, "%s. %shoose another database with --db",
                         database->failure->message,
                         database->lock_fd < 0 ? "C" : "It was left as it is: move it away, or c");
    if ((!is_empty && !is_ours) || version < 0)
        return error_set(error, "%s is not a fabwatch database. Choose another with --db",
                         database->path);
    unsigned known = g_strv_length((char **)schema_migrations);
    if (version > known)
        return error_set(error,
                         "%s has schema version %" G_GINT64_FORMAT
                         ", but this fabwatch knows only up "
                         "to %u. Upgrade fabwatch, or choose another database with --db",
                         database->path, version, known);
    return true;
}

struct database *database_open_reader(const char *path, GError **error)
{
    g_autoptr(Database) database = connect_to(path, -1);
    int64_t version = database_integer(database, "PRAGMA user_version", "");
    return check_ours(database, version, error) ? g_steal_pointer(&database) : NULL;
}

struct database *database_open_writer(const char *path, GError **error)
{
    int lock_fd = lock_file(path, error);
    if (lock_fd < 0)
        return NULL;
    g_autoptr(Database) database = connect_to(path, lock_fd);
    int64_t version = database_integer(database, "PRAGMA user_version", "");
    if (!check_ours(database, version, error))
        return NULL;

    /* These take effect only in a new file, and only before WAL is chosen. */
    if (!version)
        execute(database, "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL");
    execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                      "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = OFF");
    database_begin(database);
    for (; schema_migrations[version]; version++) {
        g_autofree char *stamp =
            g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
                            (int)version + 1);
        execute(database, schema_migrations[version]);
        execute(database, stamp);
    }
    return database_finish(database, error) ? g_steal_pointer(&database) : NULL;
}

bool database_back_up(struct database *database, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, "%s exists already; give the name of a new file", path);
    /* Under another name until it is whole. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *partial = g_strconcat(absolute, ".partial-XXXXXX", NULL);
    int fd = g_mkstemp_full(partial, O_RDWR | O_CLOEXEC, FILE_MODE);
    if (fd < 0)
        return error_set(error, "cannot create %s: %s", path, g_strerror(errno));
    database_run(database, "VACUUM INTO ?", "t", partial);
    bool copied = !database->failure && fsync(fd) == 0 && rename(partial, path) == 0;
    if (!copied) {
        error_set(error, "cannot copy %s to %s: %s", database->path, path,
                  database->failure ? sqlite3_errmsg(database->connection) : g_strerror(errno));
        g_clear_error(&database->failure);
        unlink(partial);
    }
    close(fd);
    return copied;
}
