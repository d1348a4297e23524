/* The one table of port counters. Decoding, storage, rules, JSON and metrics all walk it. */
#pragma once

#include "model/fabric_kind.h"

#include <stdbool.h>
#include <stdint.h>

/* The database holds these numbers: add at the end. */
enum counter {
    COUNTER_TRANSMIT_DATA,
    COUNTER_RECEIVE_DATA,
    COUNTER_TRANSMIT_PACKETS,
    COUNTER_RECEIVE_PACKETS,
    COUNTER_UNICAST_TRANSMIT_PACKETS,
    COUNTER_UNICAST_RECEIVE_PACKETS,
    COUNTER_MULTICAST_TRANSMIT_PACKETS,
    COUNTER_MULTICAST_RECEIVE_PACKETS,
    COUNTER_SYMBOL_ERROR,
    COUNTER_LINK_ERROR_RECOVERY,
    COUNTER_LINK_DOWNED,
    COUNTER_RECEIVE_ERRORS,
    COUNTER_RECEIVE_REMOTE_PHYSICAL_ERRORS,
    COUNTER_RECEIVE_SWITCH_RELAY_ERRORS,
    COUNTER_TRANSMIT_DISCARDS,
    COUNTER_TRANSMIT_CONSTRAINT_ERRORS,
    COUNTER_RECEIVE_CONSTRAINT_ERRORS,
    COUNTER_LOCAL_LINK_INTEGRITY_ERRORS,
    COUNTER_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
    COUNTER_VL15_DROPPED,
    COUNTER_QP1_DROPPED,
    COUNTER_TRANSMIT_WAIT,
    COUNTER_FM_CONFIG_ERRORS,
    COUNTER_UNCORRECTABLE_ERRORS,
    COUNTER_CONGESTION_DISCARDS,
    COUNTER_RECEIVE_FECN,
    COUNTER_RECEIVE_BECN,
    COUNTER_MARK_FECN,
    COUNTER_TRANSMIT_TIME_CONGESTED,
    COUNTER_TRANSMIT_WASTED_BANDWIDTH,
    COUNTER_TRANSMIT_WAIT_DATA,
    COUNTER_RECEIVE_BUBBLE,
    COUNTER_COUNT
};

#define COUNTER_BIT(counter) (UINT64_C(1) << (counter))

enum counter_kind {
    COUNTER_KIND_TRAFFIC,
    COUNTER_KIND_CONGESTION,
    COUNTER_KIND_LINK_ERROR,  /* points at this link */
    COUNTER_KIND_OTHER_ERROR, /* rises on sound links too, or for a fault elsewhere */
};

/* Which traffic a counter is about, seen from its port. */
enum counter_direction { COUNTER_BOTH_WAYS, COUNTER_RECEIVING, COUNTER_TRANSMITTING };

struct counter_info {
    const char *name;      /* in JSON, metrics and the configuration */
    const char *ibta_name; /* as perfquery prints it; NULL if InfiniBand lacks it */
    enum counter_kind kind;
    enum counter_direction direction;
    uint8_t scale;          /* units in `name` to one tick of the hardware counter */
    uint8_t narrow_bits;    /* its width in PortCounters; 0 if it is not there */
    int narrow_field;       /* libibmad's field in PortCounters; see wire_narrow_shift() */
    int wide_field;         /* libibmad's field in PortCountersExtended */
    uint32_t select_mask;   /* its bit in perfquery's reset mask */
    uint32_t default_limit; /* for counter-threshold; 0 for none */
    bool core;              /* exported at the core level of detail */
    uint8_t opa_bits;       /* its width on Omni-Path */
    const char *opa_name;   /* as opamon.conf spells it; NULL if Omni-Path lacks it */
};

extern const struct counter_info counter_table[COUNTER_COUNT];

/* By our name, the IBTA's or Omni-Path's, in any case; COUNTER_COUNT if there is none. */
enum counter counter_named(const char *name);

/* What that kind of fabric's own tools call it; NULL if the kind has no such counter. */
static inline const char *counter_native_name(enum counter counter, enum fabric_kind kind)
{
    return kind == FABRIC_OMNI_PATH ? counter_table[counter].opa_name
                                    : counter_table[counter].ibta_name;
}

static inline bool counter_exists(enum counter counter, enum fabric_kind kind)
{
    return counter_native_name(counter, kind);
}

/* Stops at the largest value. */
static inline uint64_t counter_sum(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static inline bool counter_is_error(enum counter counter)
{
    return counter_table[counter].kind >= COUNTER_KIND_LINK_ERROR;
}

/* Room for a 64-bit count times its scale. */
enum { COUNTER_TEXT_BYTES = 24 };

/* Writes ticks in the counter's named unit as decimal digits and a NUL; returns the NUL's place. */
char *counter_format(enum counter counter, uint64_t ticks, char *text);

/* The inverse. Fails unless the text is a whole number of ticks that fits in 64 bits. */
bool counter_parse(enum counter counter, const char *text, uint64_t *ticks);
