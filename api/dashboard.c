#include "api/dashboard.h"

#include "api/resources.h"

#include <string.h>

/* Should a name from the fabric ever reach the page as markup, it could neither run nor load. */
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

static void send_file(struct request *request, const struct dashboard_file *file)
{
    bool is_held = request_holds_tag(request, file->etag), gzip = request_accepts_gzip(request);
    struct dashboard_bytes body = gzip ? file->gzipped : file->plain;
    struct MHD_Response *response = MHD_create_response_from_buffer(
        is_held ? 0 : body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return;
    if (gzip && !is_held)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ETAG, file->etag);
    MHD_add_response_header(response, "Content-Security-Policy", policy);
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    request_queue(request, is_held ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, file->content_type,
                  response);
}

void resource_dashboard(struct request *request)
{
    for (const struct dashboard_file *file = dashboard_files; file->path; file++) {
        if (strcmp(file->path, request->path) == 0) {
            send_file(request, file);
            return;
        }
    }
    request_refuse(request, MHD_HTTP_NOT_FOUND,
                   "this daemon was built without the dashboard; /openapi.json lists its paths");
}
