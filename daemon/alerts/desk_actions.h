/* The changes that on-call makes through the API. */
#pragma once

#include "daemon/actions.h"

bool action_add_silence(const struct action_context *context, struct change *change,
                        GError **error);
bool action_end_silence(const struct action_context *context, struct change *change,
                        GError **error);
bool action_set_mark(const struct action_context *context, struct change *change, GError **error);
bool action_delete_mark(const struct action_context *context, struct change *change,
                        GError **error);
bool action_retire(const struct action_context *context, struct change *change, GError **error);
bool action_send_test(const struct action_context *context, struct change *change, GError **error);
