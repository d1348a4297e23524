#include "formats/scan.h"

#include <glib.h>

enum { GUID_DIGITS = 16 };

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

bool scan_text(const char **at, const char *text)
{
    const char *next = skip_blanks(*at);
    for (; *text; text++, next++)
        if (*next != *text && g_ascii_tolower(*next) != g_ascii_tolower(*text))
            return false;
    *at = next;
    return true;
}

static bool scan_digits(const char **at, const char *first, unsigned base, uint64_t maximum,
                        uint64_t *value)
{
    const char *next = first;
    uint64_t sum = 0;
    for (unsigned digit; (digit = g_ascii_xdigit_value(*next)) < base; next++)
        if (__builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    if (next == first || sum > maximum)
        return false;
    *at = next;
    *value = sum;
    return true;
}

bool scan_decimal(const char **at, uint64_t maximum, uint64_t *value)
{
    return scan_digits(at, skip_blanks(*at), 10, maximum, value);
}

bool scan_hex(const char **at, uint64_t maximum, uint64_t *value)
{
    const char *first = skip_blanks(*at);
    scan_text(&first, "0x");
    return scan_digits(at, first, 16, maximum, value);
}

bool scan_guid(const char **at, uint64_t *guid)
{
    const char *first = skip_blanks(*at), *next = first;
    bool is_marked = scan_text(&next, "S-") || scan_text(&next, "0x");
    if (!scan_hex(&next, UINT64_MAX, guid) || g_ascii_isalnum(*next) ||
        (!is_marked && next - first != GUID_DIGITS))
        return false;
    *at = next;
    return true;
}

bool scan_rate(const char **at, struct rate *rate)
{
    const char *next = *at;
    uint64_t lanes = 0;
    if (!scan_text(&next, "??") &&
        !(scan_decimal(&next, RATE_MAX_LANES, &lanes) && scan_text(&next, "x")))
        return false;

    char speed[8] = "";
    next = skip_blanks(next);
    for (size_t length = 0; g_ascii_isalnum(*next) || *next == '?' || *next == '.'; next++)
        if (length < sizeof speed - 1)
            speed[length++] = *next;
    *rate = (struct rate){lanes, rate_speed_named(speed)};
    *at = next;
    return true;
}

bool scan_node_type(const char **at, uint8_t *type)
{
    *type = scan_text(at, "SW")   ? NODE_SWITCH
            : scan_text(at, "CA") ? NODE_ADAPTER
            : scan_text(at, "RT") ? NODE_ROUTER
                                  : 0;
    return *type;
}

bool scan_is_done(const char *at)
{
    at = skip_blanks(at);
    return !*at || *at == '#';
}
