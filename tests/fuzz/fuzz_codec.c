/* Whatever decodes from a damaged database must be stored again without change. */
#include "fuzz.h"
#include "store/codec.h"

static void check_block(struct packed in)
{
    static struct block block, again;
    codec_get_block(&in, &block, ALL_COLUMNS);
    if (in.failed)
        return;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    codec_put_block(bytes, &block);
    uint64_t wanted = COLUMN_BIT(bytes->len % COLUMN_COUNT) | COLUMN_BIT(COLUMN_CAPACITY);
    struct packed stored = {bytes->data, bytes->data + bytes->len};
    codec_get_block(&stored, &again, wanted);
    g_assert_true(!stored.failed && stored.at == stored.end);
    g_assert_cmpmem(again.known, sizeof again.known, block.known, sizeof block.known);
    FOR_EACH_BIT (column, wanted)
        FOR_EACH_BIT (row, block.known[column])
            g_assert_cmpuint(block_value(&again, column, row), ==,
                             block_value(&block, column, row));
}

static void check_reading(struct packed in)
{
    g_auto(Reading) reading = {0}, again = {0};
    codec_get_reading(&in, &reading, 0);
    if (in.failed)
        return;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    codec_put_reading(bytes, &reading, 0);
    struct packed stored = {bytes->data, bytes->data + bytes->len};
    codec_get_reading(&stored, &again, 0);
    g_assert_true(!stored.failed && stored.at == stored.end);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        g_assert_cmpuint(reading_total(&again, counter), ==, reading_total(&reading, counter));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_block((struct packed){data, data + size});
    check_reading((struct packed){data, data + size});
    return 0;
}
