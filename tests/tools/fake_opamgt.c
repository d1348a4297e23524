/*
 * Part of fake_umad.so. libopamgt opens a port through libibverbs as well, which would reach a real
 * adapter. In its place, hfi1_0 port 1 leads to the mock manager on loopback port FAKE_OPA_PORT.
 */
#include <glib.h>
#include <opamgt.h>
#include <string.h>

OMGT_STATUS_T omgt_open_port(struct omgt_port **port, char *hfi_name, uint8_t port_num,
                             struct omgt_params *session_params)
{
    const char *mock_port = g_getenv("FAKE_OPA_PORT");
    if (!mock_port || strcmp(hfi_name, "hfi1_0") != 0 || port_num != 1)
        return OMGT_STATUS_INVALID_STATE;
    struct omgt_oob_input input = {"127.0.0.1", g_ascii_strtoull(mock_port, NULL, 10)};
    return omgt_oob_connect(port, &input, session_params);
}
