/* Link widths and speeds. */
#pragma once

#include <stdint.h>

/* Slowest first within each kind of fabric. The database holds these numbers: add at the end. */
enum speed {
    SPEED_UNKNOWN,
    SPEED_SDR,
    SPEED_DDR,
    SPEED_QDR,
    SPEED_FDR10,
    SPEED_FDR,
    SPEED_EDR,
    SPEED_HDR,
    SPEED_NDR,
    SPEED_XDR,
    SPEED_OPA_12G,
    SPEED_OPA_25G,
    SPEED_OPA_50G,
    SPEED_OPA_100G,
    SPEED_COUNT
};

/* Sets of speeds and of widths are masks: bit (1 << speed), and bit (1 << lanes). */
#define RATE_BIT(value) (1u << (value))
enum { RATE_MAX_LANES = 12 };

struct rate {
    uint8_t lanes; /* 0 when unknown */
    uint8_t speed; /* enum speed */
};

/* The three generations of PortInfo speed field; each is 0 where the device does not have it. */
struct speed_codes {
    uint8_t base, extended, extended2;
};

const char *rate_speed_name(enum speed speed);
enum speed rate_speed_named(const char *name);

/* The data rate, after line coding. 0 when the width or the speed is unknown. */
double rate_gbps(struct rate rate);

/* As "4x HDR", with "?" for a part that is unknown. The caller frees it. */
char *rate_describe(struct rate rate);

/* The widest and fastest members of two sets. */
struct rate rate_best(unsigned widths, unsigned speeds);

/* Between PortInfo's codes and ours. An active code that we do not know gives unknown. */
unsigned rate_decode_widths(unsigned code);
unsigned rate_decode_speeds(struct speed_codes codes);
struct rate rate_decode_active(unsigned width_code, struct speed_codes codes);
unsigned rate_encode_widths(unsigned widths);
struct speed_codes rate_encode_speeds(unsigned speeds);

/* The same from Omni-Path's codes, in which width 8 is four lanes and not twelve. */
unsigned rate_decode_opa_widths(unsigned code);
unsigned rate_decode_opa_speeds(unsigned code);
struct rate rate_decode_opa_active(unsigned width_code, unsigned speed_code);
