#include "model/rate.h"

#include <glib.h>

/* FDR10 has no PortInfo code: it shows there as QDR, and a vendor attribute tells them apart. */
static const struct {
    const char *name;
    double lane_gbps;
    struct speed_codes codes;
} speed_table[SPEED_COUNT] = {
    [SPEED_UNKNOWN] = {"unknown", 0},
    [SPEED_SDR] = {"SDR", 2, {.base = 1}},
    [SPEED_DDR] = {"DDR", 4, {.base = 2}},
    [SPEED_QDR] = {"QDR", 8, {.base = 4}},
    [SPEED_FDR10] = {"FDR10", 10},
    [SPEED_FDR] = {"FDR", 13.64, {.extended = 1}},
    [SPEED_EDR] = {"EDR", 25, {.extended = 2}},
    [SPEED_HDR] = {"HDR", 50, {.extended = 4}},
    [SPEED_NDR] = {"NDR", 100, {.extended = 8}},
    [SPEED_XDR] = {"XDR", 200, {.extended2 = 1}},
    [SPEED_OPA_12G] = {"12.5G", 12.5},
    [SPEED_OPA_25G] = {"25G", 25},
    [SPEED_OPA_50G] = {"50G", 50},
    [SPEED_OPA_100G] = {"100G", 100},
};

static const uint8_t lanes_by_code_bit[] = {1, 4, 8, 12, 2};

const char *rate_speed_name(enum speed speed)
{
    return speed_table[speed].name;
}

enum speed rate_speed_named(const char *name)
{
    for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
        if (g_ascii_strcasecmp(speed_table[speed].name, name) == 0)
            return speed;
    return SPEED_UNKNOWN;
}

double rate_gbps(struct rate rate)
{
    return rate.lanes * speed_table[rate.speed].lane_gbps;
}

char *rate_describe(struct rate rate)
{
    const char *speed = rate.speed ? rate_speed_name(rate.speed) : "?";
    return rate.lanes ? g_strdup_printf("%ux %s", rate.lanes, speed)
                      : g_strdup_printf("?x %s", speed);
}

static uint8_t highest_member(unsigned set)
{
    return set ? g_bit_nth_msf(set, -1) : 0;
}

struct rate rate_best(unsigned widths, unsigned speeds)
{
    return (struct rate){highest_member(widths), highest_member(speeds)};
}

unsigned rate_decode_widths(unsigned code)
{
    unsigned widths = 0;
    for (size_t bit = 0; bit < sizeof lanes_by_code_bit; bit++)
        if (code & 1u << bit)
            widths |= RATE_BIT(lanes_by_code_bit[bit]);
    return widths;
}

unsigned rate_decode_speeds(struct speed_codes codes)
{
    /* In LinkSpeedExtEnabled, this one value is not a set of bits. */
    enum { EXTENDED_SPEEDS_DISABLED = 30 };
    if (codes.extended == EXTENDED_SPEEDS_DISABLED)
        codes.extended = codes.extended2 = 0;
    unsigned speeds = 0;
    for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
        struct speed_codes own = speed_table[speed].codes;
        if (codes.base & own.base || codes.extended & own.extended ||
            codes.extended2 & own.extended2)
            speeds |= RATE_BIT(speed);
    }
    return speeds;
}

static unsigned if_single_bit(unsigned code)
{
    return code & (code - 1) ? 0 : code;
}

struct rate rate_decode_active(unsigned width_code, struct speed_codes codes)
{
    /* The newest field that is set decides, even if its code means nothing to us. */
    struct speed_codes newest = {0};
    if (codes.extended2)
        newest.extended2 = if_single_bit(codes.extended2);
    else if (codes.extended)
        newest.extended = if_single_bit(codes.extended);
    else
        newest.base = if_single_bit(codes.base);
    return rate_best(rate_decode_widths(if_single_bit(width_code)), rate_decode_speeds(newest));
}

/* Omni-Path has four widths and four speeds, each a bit of its code, from the lowest up. */
enum { OPA_KNOWN_CODES = 0xf };

unsigned rate_decode_opa_widths(unsigned code)
{
    return (code & OPA_KNOWN_CODES) * RATE_BIT(1);
}

unsigned rate_decode_opa_speeds(unsigned code)
{
    return (code & OPA_KNOWN_CODES) * RATE_BIT(SPEED_OPA_12G);
}

struct rate rate_decode_opa_active(unsigned width_code, unsigned speed_code)
{
    return rate_best(rate_decode_opa_widths(if_single_bit(width_code)),
                     rate_decode_opa_speeds(if_single_bit(speed_code)));
}

unsigned rate_encode_widths(unsigned widths)
{
    unsigned code = 0;
    for (size_t bit = 0; bit < sizeof lanes_by_code_bit; bit++)
        if (widths & RATE_BIT(lanes_by_code_bit[bit]))
            code |= 1u << bit;
    return code;
}

struct speed_codes rate_encode_speeds(unsigned speeds)
{
    struct speed_codes codes = {0};
    if (speeds & RATE_BIT(SPEED_FDR10))
        speeds |= RATE_BIT(SPEED_QDR);
    for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
        if (speeds & RATE_BIT(speed)) {
            codes.base |= speed_table[speed].codes.base;
            codes.extended |= speed_table[speed].codes.extended;
            codes.extended2 |= speed_table[speed].codes.extended2;
        }
    }
    return codes;
}
