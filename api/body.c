#include "api/body.h"

#include <string.h>
#include <zlib.h>

enum { PIECE_BYTES = 1 << 16, MIN_GZIP_BYTES = 4096, GZIP_WINDOW_BITS = 15 + 16, GZIP_MEMORY = 8 };

/* A body holds its snapshot, so a client that trickles must not hold it for ever. */
static const int64_t MAX_LIFE_US = 2 * G_TIME_SPAN_MINUTE;

struct body {
    struct body_source source;
    GString *piece;
    size_t sent; /* of the piece */
    bool exhausted, compressing, finished;
    z_stream deflater;
    int64_t started_at_us;
};

static bool hand_over_text(void *text, GString *out)
{
    g_string_append_len(out, ((GString *)text)->str, ((GString *)text)->len);
    return false;
}

void body_free_text(void *text)
{
    g_string_free(text, TRUE);
}

struct body_source body_from_text(GString *text)
{
    return (struct body_source){hand_over_text, body_free_text, text};
}

uint64_t body_digest(struct body_source source)
{
    g_autoptr(GString) piece = g_string_new(NULL);
    uint32_t crc = 0, adler = 1;
    for (bool more = true; more; g_string_truncate(piece, 0)) {
        more = source.produce(source.state, piece);
        crc = crc32_z(crc, (Bytef *)piece->str, piece->len);
        adler = adler32_z(adler, (Bytef *)piece->str, piece->len);
    }
    return (uint64_t)crc << 32 | adler;
}

GString *body_collect(struct body_source source)
{
    GString *text = g_string_new(NULL);
    while (source.produce(source.state, text))
        continue;
    source.free(source.state);
    return text;
}

static void refill(struct body *body)
{
    if (body->sent < body->piece->len)
        return;
    g_string_truncate(body->piece, body->sent = 0);
    while (!body->exhausted && body->piece->len < PIECE_BYTES)
        body->exhausted = !body->source.produce(body->source.state, body->piece);
}

static size_t copy_out(struct body *body, char *buffer, size_t room)
{
    size_t length = MIN(room, body->piece->len - body->sent);
    memcpy(buffer, body->piece->str + body->sent, length);
    body->sent += length;
    body->finished = body->exhausted && body->sent == body->piece->len;
    return length;
}

static size_t compress_out(struct body *body, char *buffer, size_t room)
{
    z_stream *deflater = &body->deflater;
    deflater->next_in = (Bytef *)body->piece->str + body->sent;
    deflater->avail_in = body->piece->len - body->sent;
    deflater->next_out = (Bytef *)buffer;
    deflater->avail_out = room;
    body->finished = deflate(deflater, body->exhausted ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_END;
    body->sent = body->piece->len - deflater->avail_in;
    return room - deflater->avail_out;
}

static ssize_t read_body(void *pointer, uint64_t position, char *buffer, size_t room)
{
    struct body *body = pointer;
    if (g_get_monotonic_time() - body->started_at_us > MAX_LIFE_US)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t length = 0;
    while (!length && !body->finished) {
        refill(body);
        length = (body->compressing ? compress_out : copy_out)(body, buffer, room);
    }
    return length ? (ssize_t)length : (ssize_t)MHD_CONTENT_READER_END_OF_STREAM;
}

void body_free(struct body *body)
{
    if (body->compressing)
        deflateEnd(&body->deflater);
    body->source.free(body->source.state);
    g_string_free(body->piece, TRUE);
    g_free(body);
}

struct body *body_new(struct body_source source)
{
    struct body *body = g_new(struct body, 1);
    *body = (struct body){source, g_string_new(NULL), .started_at_us = g_get_monotonic_time()};
    refill(body);
    return body;
}

uint64_t body_tag(const struct body *body)
{
    return body->source.tag || !body->exhausted ? body->source.tag
                                                : body_digest(body_from_text(body->piece));
}

struct MHD_Response *body_response(struct body *body, bool may_gzip)
{
    body->compressing = may_gzip && body->piece->len >= MIN_GZIP_BYTES &&
                        deflateInit2(&body->deflater, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                                     GZIP_MEMORY, Z_DEFAULT_STRATEGY) == Z_OK;
    if (body->exhausted && !body->compressing) {
        struct MHD_Response *whole = MHD_create_response_from_buffer(
            body->piece->len, body->piece->str, MHD_RESPMEM_MUST_COPY);
        body_free(body);
        return whole;
    }
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, PIECE_BYTES, read_body, body, (MHD_ContentReaderFreeCallback)body_free);
    if (!response)
        body_free(body);
    else if (body->compressing)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return response;
}
