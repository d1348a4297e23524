/*
 * Takes the pieces of a line from left to right. Each function skips spaces and tabs, which
 * terminals add and lose, and then moves *at past its piece; if it returns false, *at has not
 * moved.
 */
#pragma once

#include "model/port.h"

#include <stdbool.h>
#include <stdint.h>

/* These characters, in either case. */
bool scan_text(const char **at, const char *text);

bool scan_decimal(const char **at, uint64_t maximum, uint64_t *value);

/* With or without "0x". */
bool scan_hex(const char **at, uint64_t maximum, uint64_t *value);

/* A GUID as people write one: "0x" and digits, 16 digits, or "S-" and digits. */
bool scan_guid(const char **at, uint64_t *guid);

/* As "4xHDR" or "4x HDR". A width or a speed that we do not know is left unknown. */
bool scan_rate(const char **at, struct rate *rate);

/* "SW", "CA" or "RT". */
bool scan_node_type(const char **at, uint8_t *type);

/* Whether nothing but a "#" comment is left. */
bool scan_is_done(const char *at);
