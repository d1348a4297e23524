/* An Omni-Path manager's records of a switch and two hosts, with the input's bits flipped. */
#include "fuzz.h"
#include "opa/records.h"

enum { NODES = 3 };

struct records {
    STL_NODE_RECORD nodes[NODES];
    STL_LINK_RECORD links[NODES];
    STL_PA_IMAGE_INFO_DATA image;
    STL_PORT_COUNTERS_DATA counters[NODES];
    STL_PORTINFO_RECORD ports[NODES];
    STL_SWITCHINFO_RECORD switch_info;
    STL_SMINFO_RECORD manager;
};

static void describe_fabric(struct records *records)
{
    for (unsigned i = 0; i < NODES; i++) {
        STL_NODE_RECORD *node = &records->nodes[i];
        node->RID.LID = records->ports[i].RID.EndPortLID = records->counters[i].nodeLid = i + 1;
        node->NodeInfo.NodeGUID = node->NodeInfo.PortGUID = i + 1;
        node->NodeInfo.NodeType = i ? STL_NODE_FI : STL_NODE_SW;
        node->NodeInfo.NumPorts = i ? 1 : NODES;
        node->NodeInfo.u1.s.LocalPortNum = i > 0;
        records->ports[i].RID.PortNum = records->counters[i].portNumber = 1;
        records->links[i] =
            (STL_LINK_RECORD){.RID = {.FromLID = 1, .FromPort = i}, .ToLID = i + 1, .ToPort = 1};
    }
    records->switch_info.RID.LID = 1;
    records->manager.RID.LID = 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree struct records *records = g_new0(struct records, 1);
    describe_fabric(records);
    for (size_t i = 0; i < MIN(size, sizeof *records); i++)
        ((uint8_t *)records)[i] ^= data[i];
    const struct opa_records tables[OPA_TABLE_COUNT] = {
        [OPA_NODES] = {records->nodes, sizeof records->nodes},
        [OPA_PORTS] = {records->ports, sizeof records->ports},
        [OPA_SWITCHES] = {&records->switch_info, sizeof records->switch_info},
        [OPA_MANAGERS] = {&records->manager, sizeof records->manager},
        [OPA_LINKS] = {records->links, sizeof records->links},
        [OPA_COUNTERS] = {records->counters, sizeof records->counters},
    };
    struct opa_images *images = opa_images_new();
    GError *error = NULL;
    g_autoptr(Snapshot) fabric = opa_images_advance(images, &records->image, 1, &error)
                                     ? opa_records_join(tables, images, &error)
                                     : NULL;
    /* Unspoiled, they must be taken, or little would be fuzzed. */
    g_assert_true(size || fabric);
    fuzz_check_outcome(fabric, error);
    opa_images_free(images);
    return 0;
}
