/* The options that say which part of the fabric a change is about. */
#pragma once

#include "client.h"

struct scope {
    char *hosts, *switch_name, *cable;
};

/* For a command's list of GOptionEntry. */
#define SCOPE_ENTRIES(scope)                                                                       \
    {"hosts", 0, 0, G_OPTION_ARG_STRING, &(scope).hosts, "These hosts, as gpu[01-04]", "LIST"},    \
        {"switch", 0, 0, G_OPTION_ARG_STRING, &(scope).switch_name, "This switch and its cables",  \
         "NODE"},                                                                                  \
    {                                                                                              \
        "cable", 0, 0, G_OPTION_ARG_STRING, &(scope).cable, "The cable in this port", "NODE:PORT"  \
    }

void scope_clear(struct scope *scope);

typedef struct scope Scope;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

bool scope_is_given(const struct scope *scope);

/* A new request body with the scope's members. */
json_t *scope_body(const struct scope *scope);

/* The person behind sudo, or else the user. */
const char *scope_owner(void);

/* Warns of the hosts that the daemon's answer says it does not know. */
void scope_warn_of_unknown_hosts(const json_t *answer);
