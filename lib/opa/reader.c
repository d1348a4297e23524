/* The process that asks the manager for one sweep's records. It changes nothing but a lease. */
#include "model/error.h"
#include "model/snapshot.h"
#include "opa/protocol.h"
#include "opa/session.h"
#include "opa/transport.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { MAX_INVENTORY_TRIES = 3, TIMEOUTS_IN_A_SWEEP = 60 };
/* The manager's default lease on a frozen image is a minute. */
static const int64_t RENEW_EVERY_US = 10 * G_TIME_SPAN_SECOND;

struct reader {
    struct opa_session session;
    struct opa_records tables[OPA_TABLE_COUNT];
    enum opa_table table; /* being asked for */
    uint16_t refusal;     /* the status of the last */

    STL_PA_IMAGE_ID_DATA image; /* all zeros for the newest */
    STL_PA_IMAGE_INFO_DATA image_info;
    bool is_frozen;
    const STL_PORTINFO_RECORD *port; /* being asked about */
    GArray *counters;
};

static enum opa_outcome ask(struct reader *reader, opa_query query, GError **error)
{
    return opa_session_ask(&reader->session, query, reader, error);
}

static enum opa_outcome outcome_of(struct reader *reader, OMGT_STATUS_T status, uint16_t mad_status)
{
    reader->refusal = mad_status;
    return mad_status ? OPA_REFUSED : status == OMGT_STATUS_SUCCESS ? OPA_ANSWERED : OPA_UNANSWERED;
}

/* ---- The subnet administrator ---- */

static const size_t record_bytes[] = {
    [OPA_NODES] = sizeof(STL_NODE_RECORD),          [OPA_PORTS] = sizeof(STL_PORTINFO_RECORD),
    [OPA_SWITCHES] = sizeof(STL_SWITCHINFO_RECORD), [OPA_MANAGERS] = sizeof(STL_SMINFO_RECORD),
    [OPA_LINKS] = sizeof(STL_LINK_RECORD),
};

static OMGT_STATUS_T get_records(struct omgt_port *port, enum opa_table table, int32_t *count,
                                 void *records)
{
    omgt_sa_selector_t all = {InputTypeNoInput};
    switch (table) {
    case OPA_NODES:
        return omgt_sa_get_node_records(port, &all, count, records);
    case OPA_PORTS:
        return omgt_sa_get_portinfo_records(port, &all, count, records);
    case OPA_SWITCHES:
        return omgt_sa_get_switchinfo_records(port, &all, count, records);
    case OPA_MANAGERS:
        return omgt_sa_get_sminfo_records(port, &all, count, records);
    default:
        return omgt_sa_get_link_records(port, &all, count, records);
    }
}

static enum opa_outcome query_table(struct omgt_port *port, void *pointer)
{
    struct reader *reader = pointer;
    int32_t count = 0;
    void *records = NULL;
    OMGT_STATUS_T status = get_records(port, reader->table, &count, &records);
    reader->tables[reader->table] =
        (struct opa_records){records, records ? count * record_bytes[reader->table] : 0};
    return outcome_of(reader, status, omgt_get_sa_mad_status(port));
}

static bool read_table(struct reader *reader, enum opa_table table, GError **error)
{
    reader->table = table;
    enum opa_outcome outcome = ask(reader, query_table, error);
    size_t count = reader->tables[table].size / record_bytes[table];
    if (outcome == OPA_UNANSWERED)
        return false;
    /* Two hosts may be cabled back to back, and little is lost without these. */
    if (table == OPA_SWITCHES && reader->refusal != MAD_STATUS_BUSY)
        return true;
    if (outcome == OPA_REFUSED)
        return error_set(error,
                         "the subnet administrator refuses queries (status %#x); the manager may "
                         "be starting",
                         reader->refusal);
    if (count > SNAPSHOT_MAX_PORTS)
        return error_set(error, "past the limit of %d records in a table", SNAPSHOT_MAX_PORTS);
    return count || error_set(error, "the manager lists no fabric; it may be starting");
}

/* The tables are joined by LID, so they must be of one moment. Links show whether they are. */
static bool read_inventory(struct reader *reader, GError **error)
{
    if (!read_table(reader, OPA_LINKS, error))
        return false;
    for (int try = 0; try < MAX_INVENTORY_TRIES; try++) {
        struct opa_records before = reader->tables[OPA_LINKS];
        for (enum opa_table table = OPA_NODES; table <= OPA_LINKS; table++)
            if (!read_table(reader, table, error))
                return false;
        struct opa_records after = reader->tables[OPA_LINKS];
        if (before.size == after.size && memcmp(before.bytes, after.bytes, after.size) == 0)
            return true;
        /* A reply that is out of step looks just the same. */
        opa_session_close(&reader->session);
    }
    return error_set(error, "the manager's links changed during each of %d readings",
                     MAX_INVENTORY_TRIES);
}

/* ---- The performance administrator ---- */

static enum opa_outcome query_freeze(struct omgt_port *port, void *pointer)
{
    struct reader *reader = pointer;
    STL_PA_IMAGE_ID_DATA frozen = {0};
    OMGT_STATUS_T status = omgt_pa_freeze_image(port, reader->image, &frozen);
    reader->is_frozen = status == OMGT_STATUS_SUCCESS;
    if (reader->is_frozen)
        reader->image.imageNumber = frozen.imageNumber;
    return outcome_of(reader, status, omgt_get_pa_mad_status(port));
}

static enum opa_outcome query_renewal(struct omgt_port *port, void *reader)
{
    OMGT_STATUS_T status = omgt_pa_renew_image(port, ((struct reader *)reader)->image);
    return outcome_of(reader, status, omgt_get_pa_mad_status(port));
}

static enum opa_outcome query_release(struct omgt_port *port, void *reader)
{
    OMGT_STATUS_T status = omgt_pa_release_image(port, ((struct reader *)reader)->image);
    return outcome_of(reader, status, omgt_get_pa_mad_status(port));
}

static enum opa_outcome query_image(struct omgt_port *port, void *pointer)
{
    struct reader *reader = pointer;
    OMGT_STATUS_T status = omgt_pa_get_image_info(port, reader->image, &reader->image_info);
    return outcome_of(reader, status, omgt_get_pa_mad_status(port));
}

static enum opa_outcome query_counters(struct omgt_port *port, void *pointer)
{
    struct reader *reader = pointer;
    STL_LID lid = reader->port->RID.EndPortLID;
    uint8_t number = reader->port->RID.PortNum;
    STL_PORT_COUNTERS_DATA reply = {0};
    /* The image's raw counts: neither its deltas, nor the totals that opareport clears. */
    OMGT_STATUS_T status =
        omgt_pa_get_port_stats2(port, reader->image, lid, number, NULL, &reply, NULL, 0, 0);
    enum opa_outcome outcome = outcome_of(reader, status, omgt_get_pa_mad_status(port));
    if (outcome != OPA_ANSWERED)
        return outcome;
    if (reply.nodeLid != lid || reply.portNumber != number)
        return OPA_OUT_OF_STEP;
    g_array_append_val(reader->counters, reply);
    return OPA_ANSWERED;
}

/* An image that cannot be frozen can still be named, and lasts for several more. */
static bool choose_image(struct reader *reader, GError **error)
{
    if (ask(reader, query_freeze, error) == OPA_UNANSWERED)
        return false;
    enum opa_outcome outcome = ask(reader, query_image, error);
    if (outcome == OPA_ANSWERED) {
        reader->tables[OPA_IMAGE] =
            (struct opa_records){&reader->image_info, sizeof reader->image_info};
        if (!reader->is_frozen)
            reader->image.imageNumber = reader->image_info.imageId.imageNumber;
    }
    if (outcome == OPA_REFUSED && reader->refusal != MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB)
        return error_set(error,
                         "the performance manager has no counters (status %#x); it may be "
                         "starting, or turned off in opafm.xml",
                         reader->refusal);
    return outcome != OPA_UNANSWERED;
}

static bool read_port(struct reader *reader, GError **error)
{
    enum opa_outcome outcome = ask(reader, query_counters, error);
    /* A port that the manager could not read is refused just as an image that has gone is. */
    if (outcome == OPA_REFUSED && reader->tables[OPA_IMAGE].size &&
        (outcome = ask(reader, query_image, error)) == OPA_REFUSED)
        return error_set(error, "the performance manager dropped its counters during the sweep; "
                                "it may be restarting");
    return outcome != OPA_UNANSWERED;
}

static bool is_abandoned(void)
{
    return poll(&(struct pollfd){STDOUT_FILENO}, 1, 0) > 0;
}

static bool read_counters(struct reader *reader, GError **error)
{
    int64_t start_us = g_get_monotonic_time(), renewed_us = start_us;
    int64_t limit_us = TIMEOUTS_IN_A_SWEEP * opa_session_timeout_us(&reader->session);
    OPA_FOR_EACH (STL_PORTINFO_RECORD, port, reader->tables[OPA_PORTS]) {
        int64_t now_us = g_get_monotonic_time();
        if (now_us - start_us > limit_us || is_abandoned())
            return error_set(error, "the manager is too slow: its counters take over %g s",
                             limit_us / 1e6);
        if (reader->is_frozen && now_us - renewed_us > RENEW_EVERY_US) {
            renewed_us = now_us;
            if (ask(reader, query_renewal, error) == OPA_UNANSWERED)
                return false;
        }
        reader->port = port;
        if (!read_port(reader, error))
            return false;
    }
    reader->tables[OPA_COUNTERS] = (struct opa_records){
        reader->counters->data, reader->counters->len * sizeof(STL_PORT_COUNTERS_DATA)};
    return reader->counters->len ||
           error_set(error, "the performance manager has the counters of no port");
}

/* ---- The process ---- */

void opa_reader_take_over(int argc, char **argv)
{
    if (argc != OPA_ARGUMENT_COUNT || strcmp(argv[OPA_PROGRAM], OPA_READER_NAME) != 0)
        return;
    struct reader reader = {
        .session.arguments = argv,
        .counters = g_array_new(FALSE, FALSE, sizeof(STL_PORT_COUNTERS_DATA)),
    };
    GError *error = NULL;
    if (read_inventory(&reader, &error) && *argv[OPA_WITH_COUNTERS] &&
        choose_image(&reader, &error))
        read_counters(&reader, &error);
    /* The manager has few places for frozen images, and other tools need them too. */
    if (reader.is_frozen)
        ask(&reader, query_release, NULL);
    opa_session_close(&reader.session);
    alarm(0);

    if (error)
        reader.tables[OPA_FAILURE] = (struct opa_records){error->message, strlen(error->message)};
    for (const struct opa_records *table = reader.tables; table < reader.tables + OPA_TABLE_COUNT;
         table++) {
        fwrite(&table->size, sizeof table->size, 1, stdout);
        if (table->size)
            fwrite(table->bytes, table->size, 1, stdout);
    }
    _exit(fflush(stdout) != 0 || ferror(stdout));
}
