#include "formats/load.h"

#include "formats/readers.h"
#include "formats/sections.h"

#include <string.h>

static const struct format {
    bool (*recognise)(const char *line);
    bool (*read)(struct draft *draft, GError **error);
} formats[] = {
    {ibnetdiscover_recognise, ibnetdiscover_read}, {port_report_recognise, port_report_read},
    {subnet_lst_recognise, subnet_lst_read},       {sections_recognise, db_csv_read},
    {json_snapshot_recognise, json_snapshot_read}, {opa_snapshot_recognise, opa_snapshot_read},
};

/* The first line that belongs to a format decides, since anything may stand above it. */
static const struct format *recognise(const char *text)
{
    for (; *(text += strspn(text, " \t\r\n")); text += strcspn(text, "\r\n"))
        for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
            if (formats[i].recognise(text))
                return &formats[i];
    return NULL;
}

bool load_recognises(const struct text_file *file)
{
    return recognise(file->next);
}

struct snapshot *load_text(struct text_file *file, GError **error)
{
    const struct format *format = recognise(file->next);
    if (!format) {
        if (!text_file_next_line(file))
            text_file_fail_at(file, 0, error, "the file is empty");
        else
            text_file_fail(file, error,
                           "not a known format; expected the output of ibnetdiscover (with or "
                           "without -p), of opareport -o snapshot or of fabwatch sweep, a "
                           "subnet.lst or an ibdiagnet2.db_csv");
        return NULL;
    }
    g_auto(Draft) draft = draft_begin(file);
    return format->read(&draft, error) ? draft_finish(&draft, error) : NULL;
}

struct snapshot *load_snapshot(const char *path, GError **error)
{
    g_auto(TextFile) file = {0};
    return text_file_read(&file, path, TEXT_FILE_LARGE_MIB, error) ? load_text(&file, error) : NULL;
}
